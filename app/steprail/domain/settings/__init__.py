"""A project's settings, each declared once for `config`, the dialog and the docs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, TypeVar

from steprail.domain import sequence_rules
from steprail.domain.errors import SteprailError
from steprail.domain.labels import FIRST_ERROR, MODES, PER_STEP, VERDICTS, Reward
from steprail.domain.questions import TRACE, Form, Question, spelling
from steprail.domain.questions.tags import BY_TRACE, MEANINGS, TAG_SETS, set_for
from steprail.domain.settings.values import RewardLabels, Spec, collection, parse
from steprail.domain.trace import Trace, digest

STRATEGIES = ("auto", "markers", "numbered", "blank_line", "sentence", "llm")
MAX_STEPS = 20_000
"""The most steps that one trace may have."""
QUESTIONS = "Questions"

T = TypeVar("T")


def _setting(default: T, title: str, help: str, **more: Any) -> T:
    return field(default=default, metadata={"spec": Spec(title, help, **more)})


@dataclass(frozen=True)
class Settings:
    mode: str = _setting(
        PER_STEP,
        "Mode",
        "Label each step, or mark only the first error and let it imply the rest.",
        choices=MODES,
    )
    allow_neutral: bool = _setting(
        True, "Allow neutral", "Offer a label for steps that neither help nor harm."
    )
    neutral_meaning: str = _setting(
        "harmless, but it moves nothing forward",
        "Neutral means",
        "What neutral means. These words stay in view while people label.",
        one_line=True,
    )
    require_verification: bool = _setting(
        True,
        "Require verification",
        "A trace is not finished until you have labelled every step. When off, a step may be "
        "left with only a suggestion, which still never becomes a label.",
    )
    carried_error: str = _setting(
        "correct",
        "Step built on an error",
        "The label for a valid step that builds on an earlier error.",
        choices=("correct", "incorrect"),
    )
    reward_labels: RewardLabels = _setting(  # noqa: RUF009
        RewardLabels(), "Reward names", "The words on screen for correct, neutral and incorrect."
    )
    rank_answers: bool = _setting(
        True,
        "Rank answers",
        "Deal a problem's traces together, and offer to rank them once they are graded.",
    )
    clamp_lines: int = _setting(
        10,
        "Fold after lines",
        "Context and labelled steps fold to this many lines. With 0 they never fold.",
        limits=(0, 999),
    )
    questions: tuple[Question, ...] = _setting(
        (), "Questions", "What is asked of each step or trace besides the label.", group=QUESTIONS
    )
    tag_sets: tuple[str, ...] = _setting(
        (BY_TRACE,),
        "Tag sets",
        "The built-in error tags to offer. With auto, each trace gets the set that fits it.",
        group="Tags",
        choices=(BY_TRACE, *TAG_SETS),
    )
    tags: tuple[str, ...] = _setting((), "Own tags", "The project's own error tags.", group="Tags")
    tag_meanings: tuple[str, ...] = _setting(
        (),
        "Meanings",
        "What tags and severities mean, each written as name: meaning.",
        group="Tags",
    )
    severities: tuple[str, ...] = _setting(
        ("minor", "major", "critical"),
        "Severities",
        "How severe an error can be, from least to most.",
        group="Tags",
    )
    strategy: str = _setting(
        "auto",
        "Cut into steps by",
        "How raw text is cut into steps.",
        group="Steps",
        choices=STRATEGIES,
    )
    min_step_chars: int = _setting(
        0,
        "Shortest step",
        "A step with fewer characters joins the one before.",
        group="Steps",
        limits=(0, 100_000),
    )
    max_steps: int = _setting(
        200,
        "Most steps",
        "Past this many steps, the shortest neighbours merge. A list of steps is never merged.",
        group="Steps",
        limits=(1, MAX_STEPS),
    )
    markers: tuple[str, ...] = _setting(
        ("<step>", "</step>", "<think>", "</think>", "---", "***"),
        "Markers",
        "Text that separates steps. Rules such as --- count only alone on a line.",
        group="Steps",
    )
    sentences_per_step: int = _setting(
        1,
        "Sentences a step",
        "How many sentences make a step, when cutting by sentences.",
        group="Steps",
        limits=(1, 1000),
    )
    guidelines: str = _setting(
        "",
        "Guidelines",
        "Instructions for the experts, in Markdown. The data card quotes them to the client.",
        group="Guidelines",
    )
    team_guidelines: str = _setting(
        "",
        "For the team only",
        "Shown to the experts below the guidelines, and never delivered: contacts, pay, hints.",
        group="Guidelines",
    )
    rules: str = _setting(
        "", "Sequence rules", "Rules about the order of an agent's actions.", group="Rules"
    )
    auto_check: bool = _setting(
        True,
        "Check in the background",
        "The window recomputes arithmetic and applies the sequence rules without being asked.",
        group="Rules",
    )
    hide_suggestions: int = _setting(
        0,
        "Hide suggestions on (%)",
        "The share of traces that show no suggestion. Their labels tell how good a judge is, and "
        "how far its suggestions sway people.",
        group="Model",
        limits=(0, 100),
    )
    seed: int = _setting(
        0,
        "Number for the draw",
        "Picks the traces that show no suggestion, and the order of answers to be ranked.",
        group="Model",
        limits=(0, 999_999),
    )
    doubt_below: int = _setting(
        80,
        "Doubtful below (%)",
        "With both judges on, quick verdicts with less confidence go to the deliberate judge.",
        group="Model",
        limits=(50, 100),
    )
    rollout_target: str = _setting(
        "own",
        "Re-runs aim at",
        "The answer that a re-run must reach when importance is measured.",
        group="Model",
        choices=("own", "reference"),
    )
    excluded_annotators: tuple[str, ...] = _setting(
        (),
        "Leave out of exports",
        "People whose labels stay in the project but out of training data.",
        group="Team",
    )
    pack_meta_keys: tuple[str, ...] = _setting(
        (), "Fields in packs", "The traces' other fields that annotators may see.", group="Team"
    )

    @property
    def first_error(self) -> bool:
        return self.mode == FIRST_ERROR

    @property
    def rewards(self) -> tuple[Reward, ...]:
        return tuple(r for r in Reward if self.allow_neutral or r is not Reward.NEUTRAL)

    def tags_for(self, trace: Trace) -> tuple[str, ...]:
        sets = (set_for(trace) if name == BY_TRACE else name for name in self.tag_sets)
        return tuple(dict.fromkeys((*self.tags, *(tag for it in sets for tag in TAG_SETS[it]))))

    def ready_made(self) -> dict[str, Question]:
        """Tags, severity and the verdict, by name. `tags_for` has the tags to list on a trace."""
        tags = (*self.tags, *(it for it in MEANINGS if it not in self.tags))
        made = (
            Question("tags", form=Form.SEVERAL, choices=tags),
            Question("severity", choices=self.severities),
            Question("verdict", TRACE, choices=VERDICTS, prompt="Verdict on the trace"),
        )
        return {it.name: it for it in made}

    def in_turn(self) -> tuple[Question, ...]:
        """`questions`, in which the ready-made ones have their choices."""
        if not any(it.ready_made for it in self.questions):
            return self.questions
        made = self.ready_made()
        return tuple(
            replace(it, form=own.form, choices=own.choices) if (own := made.get(it.name)) else it
            for it in self.questions
        )

    @cached_property
    def required(self) -> tuple[Question, ...]:
        return tuple(it for it in self.questions if it.required)

    def meaning_of(self, tag: str) -> str:
        """The lead's own tag never takes the meaning of a built-in one with the same name."""
        own = (it[len(tag) + 1 :].strip() for it in self.tag_meanings if it.startswith(f"{tag}:"))
        return next(own, "" if tag in self.tags else MEANINGS.get(tag, ""))

    @property
    def carried_error_rule(self) -> str:
        """The sentence that the guidelines, the judge's prompt and the data card all state."""
        return f"A valid step that builds on an earlier error counts as {self.carried_error}."

    @cached_property
    def guidelines_version(self) -> str:
        return digest(self.guidelines, self.carried_error)[:8]

    @property
    def progress_rule(self) -> tuple[Any, ...]:
        """All the settings on which it depends whether a trace is finished."""
        hidden = () if self.require_verification else (self.hide_suggestions, self.seed)
        return self.mode, self.require_verification, self.required, *hidden

    def hides(self, trace: Trace) -> bool:
        """Whether the trace shows no suggestion. A larger share keeps the smaller one's traces."""
        return bool(self.hide_suggestions) and self.hides_key(trace.key)

    def hides_key(self, key: str) -> bool:
        return int(digest(str(self.seed), key)[:8], 16) % 100 < self.hide_suggestions

    def name_of(self, reward: Reward) -> str:
        return self.reward_labels[1 - reward]

    def as_json(self) -> dict[str, Any]:
        found = {key: getattr(self, key) for key in SPECS}
        found["questions"] = [spelling.written(it) for it in self.questions]
        return found | {"reward_labels": self.reward_labels._asdict()}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Settings":
        return cls().updated({key: value for key, value in stored.items() if key in SPECS})

    def updated(self, changes: Mapping[str, Any]) -> "Settings":
        """A copy with the changes, which may be JSON values or text as typed."""
        parsed: dict[str, Any] = {}
        for key, value in changes.items():
            if key not in SPECS:
                raise SteprailError(f"'{key}' is not a setting. The settings: {', '.join(SPECS)}.")
            try:
                if key == "questions":
                    parsed[key] = spelling.parse(collection(value))
                else:
                    parsed[key] = parse(value, getattr(self, key), SPECS[key])
            except ValueError as problem:
                raise SteprailError(f"{key}={value}: {problem}.") from None
        sequence_rules.parse(parsed.get("rules", ""))
        return replace(self, **parsed)


SPECS: dict[str, Spec] = {f.name: f.metadata["spec"] for f in fields(Settings)}
