"""What a process reward model's GGUF holds beside its weights: its recipe and its score head."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from steprail.assist.models.header import read_header
from steprail.domain.errors import InputError

RECIPE_KEY, HEAD_KEY = "steprail.prm.recipe", "steprail.prm.head"
_OWN_NUMBER = re.compile(r"\AStep \d+:\s*")


@dataclass(frozen=True)
class RewardProfile:
    """The text that a PRM was trained on. resources/prompts/prm/trl.toml explains each field."""

    problem: str
    step: str
    separator: str
    first_step: str = ""
    system: str = ""
    line_by_line: bool = False
    one_text: bool = False
    correct: str = ""
    incorrect: str = ""


@dataclass(frozen=True)
class Recipe:
    profile: RewardProfile
    """With the chat template's parts filled in."""
    controls: Mapping[str, int] = field(default_factory=dict)
    """The control tokens that the profile spells. In a trace the same letters are text."""
    normal_form: str = ""
    """Of Unicode, if the tokenizer has one."""
    head: Sequence[Sequence[int]] = ()
    """Each layer's outputs and inputs, with a ReLU between layers. Empty if it answers in tokens.

    Under HEAD_KEY, in Base64, is each layer's weight and then its bias."""
    head_kind: str = "F32"
    correct_class: int = 1
    """Of two. A head with one output gives the log-odds of correct."""

    def as_text(self) -> str:
        return json.dumps(asdict(self))

    def pieces(self, template: str, text: str = "", number: int = 0) -> list[str | int]:
        """The template around `text`: runs of plain text, and the control tokens between them."""
        if "Step {number}:" in template:
            text = _OWN_NUMBER.sub("", text)
        values = {"{problem}": text, "{step}": text, "{number}": str(number)}
        marks = sorted([*values, *self.controls], key=len, reverse=True)
        pieces: list[str | int] = []
        plain = ""
        for part in re.split(f"({'|'.join(map(re.escape, marks))})", template):
            if part in self.controls:
                pieces += plain, self.controls[part]
                plain = ""
            else:
                plain += values.get(part, part)
        return [it for it in (*pieces, plain) if it != ""]


def is_reward_model(model: object) -> bool:
    """False for a file that cannot be read: whatever loads it says why."""
    try:
        return isinstance(model, Path) and RECIPE_KEY in read_header(model).values
    except InputError:
        return False


def recipe_of(model: Path) -> Recipe:
    try:
        fields = json.loads(read_header(model).text(RECIPE_KEY))
        return Recipe(RewardProfile(**fields.pop("profile")), **fields)
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        cause = "this Steprail cannot read its recipe. Make it again with `steprail model add`."
        raise InputError(model, None, cause) from error


def only_scores(name: str) -> str:
    return (
        f"{name} is a process reward model: it scores steps, and cannot write or answer a "
        "question. Use a chat model for this."
    )
