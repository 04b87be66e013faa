"""Telling which kind of process reward model a checkpoint is, and writing down how to use it.

A wrong separator gives wrong scores and no error, so the one that is used is always reported. For
`trl` it is the user's, else Axolotl's from README.md, else the one in TRL's training_args.bin, else
a line break, which is both trainers' default.
"""

import re
from base64 import b64encode
from contextlib import suppress
from dataclasses import replace

import numpy as np
import yaml

from steprail.assist.judges import reward_profiles
from steprail.assist.judges.replies import turn
from steprail.assist.llama.chat_template import layout
from steprail.assist.models.convert import Conversion
from steprail.assist.models.convert.checkpoint import Checkpoint
from steprail.assist.models.convert.pickles import outline
from steprail.assist.models.convert.tensors import Tensor, narrowed
from steprail.assist.models.reward_model import HEAD_KEY, RECIPE_KEY, Recipe, RewardProfile
from steprail.domain.errors import InputError, SteprailError

_HEADS = {"trl": ("score",), "qwen": ("score.0", "score.2"), "skywork": ("v_head.summary",)}
"""The layers of each kind's head, under the name of its profile."""
_BY_NAME = {"math-shepherd": r"math-shepherd.*-prm", "rlhflow": r"llama3\.1-8b-prm-"}
"""PRMs that answer with a token look like any other language model, but for their names."""
_AXOLOTL_SEPARATOR = re.compile(r"^[ \t-]*step_separator:(.*)$", re.MULTILINE)
_CHAT_PLACES = ("{open_user}", "{open_reply}", "{next_user}")
_TEMPLATES = ("problem", "first_step", "step", "separator")
_CORRECT = ("correct", "good", "positive", "true", "+")


def kind_of(checkpoint: Checkpoint, name: str) -> str:
    """The profile that suits it; empty for a chat model."""
    architecture = str((checkpoint.config.get("architectures") or ["ForCausalLM"])[0])
    if "v_head.summary.weight" in checkpoint.tensors:
        return "skywork"
    if architecture == "Qwen2ForProcessRewardModel":
        return "qwen"
    if architecture.endswith("ForTokenClassification"):
        return "trl"
    if architecture.endswith(("ForSequenceClassification", "ForRewardModel")):
        cause = f"a {architecture} scores a whole reply, and a judge must score each step."
        raise checkpoint.refusal("architectures", cause)
    if not architecture.endswith("ForCausalLM"):
        raise checkpoint.refusal(
            "architectures",
            f"Steprail does not know {architecture}, and runs no code from a checkpoint. It takes "
            "chat models, token classifiers, and Qwen's and Skywork's PRMs. To use this one, score "
            "your traces with its own code and import the scores with them.",
        )
    return next((kind for kind, it in _BY_NAME.items() if re.search(it, name.lower())), "")


def add_recipe(conversion: Conversion, kind: str, named: str, separator: str | None) -> str:
    """Has the conversion write a PRM. Returns how it will be read, in words."""
    checkpoint, vocabulary = conversion.checkpoint, conversion.vocabulary
    profile, layers = reward_profiles.load(named or kind), _head(conversion, kind)
    if bool(layers) == bool(profile.correct):
        has = "has a score head" if layers else "has no score head"
        needs = "without" if layers else "with"
        cause = f"it {has}, so its profile must be one {needs} 'correct' and 'incorrect' tokens."
        raise InputError(checkpoint.folder, None, cause)
    source = "as you gave it"
    if separator is None and (named or kind) == "trl":
        separator, source = _recorded_separator(checkpoint)
    if separator is None:
        separator, source = profile.separator, "as the profile has it"
    profile = _filled(replace(profile, separator=separator), conversion)
    controls = vocabulary.controls_in("\0".join(getattr(profile, it) for it in _TEMPLATES))
    if kind == "qwen" and profile.separator not in controls:
        raise InputError(checkpoint.folder, None, f"its tokenizer has no token {separator}.")
    kinds = {tensor.kind for layer in layers for tensor in layer if tensor}
    recipe = Recipe(
        profile,
        controls,
        vocabulary.normal_form,
        [weight.shape for weight, _ in layers],
        kinds.pop() if len(kinds) == 1 else "F32",
        _correct_class(checkpoint),
    )
    head = b""
    for weight, bias in layers:
        biases = bias.whole() if bias else np.zeros(weight.shape[0], np.float32)
        head += narrowed(weight.whole(), recipe.head_kind) + narrowed(biases, recipe.head_kind)
    conversion.notes = {RECIPE_KEY: recipe.as_text(), HEAD_KEY: b64encode(head).decode()}
    conversion.writes_text = not layers
    return (
        f"It is a process reward model, read by the {named or kind} profile. Each step is scored "
        f"at the separator {separator!r}, {source}."
    )


def _head(conversion: Conversion, kind: str) -> list[tuple[Tensor, Tensor | None]]:
    tensors, folder = conversion.checkpoint.tensors, conversion.checkpoint.folder
    layers, inputs = [], conversion.architecture.width
    for name in _HEADS.get(kind, ()):
        weight, bias = tensors.get(f"{name}.weight"), tensors.get(f"{name}.bias")
        if not weight:
            raise InputError(folder, None, f"its weights lack the score head, {name}.weight.")
        if weight.shape[1:] != (inputs,) or (bias and bias.shape != weight.shape[:1]):
            raise InputError(weight.file, name, "its shape does not fit the model's.")
        layers.append((weight, bias))
        inputs = weight.shape[0]
    if layers and inputs > 2:
        cause = f"its head has {inputs} classes. A PRM's has two: incorrect and correct."
        raise InputError(folder, None, cause)
    return layers


def _correct_class(checkpoint: Checkpoint) -> int:
    """The trainers make 1 of a true label, so it is 0 only if the config says so."""
    names = checkpoint.config.get("id2label") or {}
    return int(str(names.get("0")).lower() not in _CORRECT)


def _recorded_separator(checkpoint: Checkpoint) -> tuple[str, str]:
    """Axolotl's is in the config that its model card quotes, and never reaches its trainer's."""
    with suppress(OSError, yaml.YAMLError):
        card = (checkpoint.folder / "README.md").read_text("utf-8", errors="replace")
        found = [yaml.safe_load(it) for it in _AXOLOTL_SEPARATOR.findall(card)]
        if found and isinstance(found[0], str):
            return found[0], "as the training config in README.md records"
    with suppress(InputError, AttributeError, LookupError, TypeError):
        arguments = outline(checkpoint.folder / "training_args.bin")
        separator = arguments.state["step_separator"]
        if isinstance(separator, str) and "Axolotl" not in type(arguments).__name__:
            return separator, "as training_args.bin records"
    return "\n", (
        "the trainers' default, since the folder records none. If it was trained with another, "
        "name that with `steprail model add --separator`"
    )


def _filled(profile: RewardProfile, conversion: Conversion) -> RewardProfile:
    """With the model's own text in the places for its first token and its chat template."""
    vocabulary = conversion.vocabulary
    bos, eos = vocabulary.spelling("bos"), vocabulary.spelling("eos")
    values = {"{bos}": bos}
    templates = {name: getattr(profile, name) for name in _TEMPLATES}
    if any(place in it for it in templates.values() for place in _CHAT_PLACES):
        if not vocabulary.chat_template:
            cause = "it has no chat template, and its profile needs one."
            raise InputError(conversion.checkpoint.folder, None, cause)
        messages = [turn("system", profile.system)] if profile.system else []
        messages += turn("user", "\0"), turn("assistant", "\0"), turn("user", "\0")
        try:
            parts = layout(vocabulary.chat_template, bos, eos, messages, True)
        except ValueError as error:
            raise SteprailError(f"{conversion.checkpoint.folder}: {error}.") from error
        gaps = "".join(part.text for part in parts).split("\0")
        values |= dict(zip(_CHAT_PLACES, gaps, strict=False))
    for place, value in values.items():
        templates = {name: it.replace(place, value) for name, it in templates.items()}
    return replace(profile, **templates)
