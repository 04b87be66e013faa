"""Labels, suggestions and notes as files spell them."""

from dataclasses import replace
from typing import Any

from steprail.domain.labels import (
    FLAGS,
    LINK_KINDS,
    MODES,
    OUTCOMES,
    SIGHTS,
    VERDICTS,
    Answer,
    Answers,
    How,
    Label,
    Note,
    Review,
    Reward,
    Suggestion,
)
from steprail.domain.trace import Kind, Span, joined
from steprail.formats.note_fields import StepLink
from steprail.formats.readers.base import Said
from steprail.formats.records import (
    BadRecord,
    Fields,
    as_int,
    as_structure,
    as_text,
    check_step_count,
    describe,
    is_blank,
    whole_number,
)

_REWARDS = {
    **dict.fromkeys(("1", "+", "true", "correct", "positive"), Reward.CORRECT),
    **dict.fromkeys(("0", "neutral"), Reward.NEUTRAL),
    **dict.fromkeys(("-1", "-", "false", "incorrect", "negative"), Reward.INCORRECT),
}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_HOWS = {how.value: how for how in How}
_KINDS = {kind.value: kind for kind in Kind} | {
    **dict.fromkeys(("thought", "thinking"), Kind.REASONING),
    "action": Kind.TOOL_CALL,
    "tool": Kind.OBSERVATION,
}


def objects(value: Any, name: str) -> list[Fields]:
    items = [] if value is None else as_structure(value)
    if not isinstance(items, list):
        raise BadRecord(f"'{name}' should be a list, but is {describe(items)}")
    for index, item in enumerate(items):
        if not isinstance(item, dict):
            raise BadRecord(f"'{name}[{index}]' should be an object, but is {describe(item)}")
    return items


def steps(value: Any, name: str) -> list[Fields]:
    """Like `objects`, for a list in which each is a step."""
    items = objects(value, name)
    check_step_count(len(items))
    return items


def text(fields: Fields, name: str) -> str:
    return as_text(fields.get(name), name) or ""


def _word(value: Any) -> str:
    number = whole_number(value)
    return str(value if number is None else number).strip().lstrip("'").lower()


def is_reward(value: Any) -> bool:
    return _word(value) in _REWARDS


def reward(value: Any, name: str = "reward") -> Reward:
    if (word := _word(value)) not in _REWARDS:
        found = "missing" if value is None else str(value)[:40] or "empty"
        raise BadRecord(f"'{name}' should be 1, 0 or -1, but is {found}")
    return _REWARDS[word]


def kind(fields: Fields) -> Kind:
    """`kind` is ours and must be right; `type` is other tools' word, and a hint."""
    if name := text(fields, "kind").strip().lower():
        if name not in _KINDS:
            raise BadRecord(f"'kind' should be one of {', '.join(Kind)}, but is {name[:40]}")
        return _KINDS[name]
    return _KINDS.get(str(fields.get("type")), Kind.REASONING)


def _number(fields: Fields, name: str, most: float = 1) -> float | None:
    value = fields.get(name)
    if is_blank(value):
        return None
    try:
        number = float(str(value).replace(",", "."))
    except ValueError:
        number = -1
    if not 0 <= number <= most:
        raise BadRecord(f"'{name}' should be a number from 0 to {most:g}, but is {str(value)[:40]}")
    return number


def _truth(fields: Fields, name: str) -> bool | None:
    value = fields.get(name)
    if is_blank(value):
        return None
    if (word := _word(value)) not in _TRUTHS:
        raise BadRecord(f"'{name}' should be true or false, but is {word[:40]}")
    return _TRUTHS[word]


def suggestion(fields: Fields) -> Suggestion:
    """One with a score and no reward is an abstention."""
    p_incorrect = _number(fields, "p_incorrect")
    abstains = fields.get("reward") is None and p_incorrect is not None
    return Suggestion(
        text(fields, "judge") or "imported",
        None if abstains else reward(fields.get("reward")),
        _number(fields, "confidence"),
        p_incorrect,
        as_text(fields.get("reasoning"), "reasoning"),
        model=text(fields, "model"),
        model_hash=text(fields, "model_hash"),
        prompt_version=text(fields, "prompt_version"),
        note=text(fields, "note"),
        calibration=text(fields, "calibration"),
        p_model=_number(fields, "p_model"),
        saw=_saw(fields.get("saw")),
    )


def _saw(value: Any) -> tuple[str, ...]:
    names = [] if is_blank(value) else as_structure(value)
    if not isinstance(names, list) or any(name not in SIGHTS for name in names):
        raise BadRecord(f"'saw' should list some of {', '.join(SIGHTS)}, but is {str(value)[:40]}")
    return tuple(names)


def label_or_suggestion(fields: Fields) -> Label | Suggestion:
    """A row that its file calls unverified is a suggestion, whatever else it says."""
    value, how = reward(fields.get("reward")), text(fields, "how")
    if how and how not in _HOWS:
        raise BadRecord(f"'how' should be one of {', '.join(How)}, but is {how[:40]}")
    verified = _truth(fields, "verified")
    if verified is None:  # A machine's row is verified only if the file says so.
        verified = bool(how) or text(fields, "source") != "ai"
    shown = None
    if isinstance(fields.get("shown"), dict):
        shown = suggestion(fields["shown"])
    elif not is_blank(fields.get("ai_reward")) or not verified:
        scores = {"confidence": fields.get("confidence"), "reasoning": fields.get("ai_reasoning")}
        shown = suggestion({**scores, "reward": fields["ai_reward"] if verified else value})
    elif not is_blank(fields.get("ai_p_incorrect")):
        risk, reasoning = _number(fields, "ai_p_incorrect"), fields.get("ai_reasoning")
        shown = suggestion({"p_incorrect": risk, "reasoning": reasoning})
    if shown and not verified:
        return shown
    seconds = _number(fields, "seconds", most=1e9)
    mode = fields["mode"] if fields.get("mode") in MODES else ""
    made = _HOWS.get(how, How.IMPORTED)
    on_review = made is How.ADJUDICATED and fields.get("on_review") is True
    return Label(value, made, shown, seconds, text(fields, "guidelines"), mode, on_review)


def said(index: int, fields: Fields) -> Said:
    """A flat row: a step with at most one reward."""
    value = None if is_blank(fields.get("reward")) else label_or_suggestion(fields)
    return Said(
        index,
        value if isinstance(value, Label) else None,
        value if isinstance(value, Suggestion) else None,
        note(fields),
        as_text(fields.get("text"), "text"),
        links(fields),
    )


def note(fields: Fields) -> Note | None:
    tags = as_structure(fields.get("tags")) or ()
    tags = [tags] if not isinstance(tags, list | tuple) else tags
    severity, comment, rewrite = (text(fields, it) for it in ("severity", "comment", "rewrite"))
    names = tuple(as_text(tag, "tags") or "" for tag in tags)
    important, saw_values = (fields.get(it) is True for it in ("important", "saw_values"))
    spans, unsure = joined(map(_span, _listed(fields, "spans"))), bool(_truth(fields, "unsure"))
    found = Note(names, severity, comment, rewrite, important, saw_values, spans, (), unsure)
    found = replace(found, **answers(fields))
    return found if found != Note() else None


def answers(fields: Fields) -> dict[str, Any]:
    """The `answers` and `asked` of a note or a review. Other files mean other things by them."""
    given, asked = (as_structure(fields.get(it)) for it in ("answers", "asked"))
    if not isinstance(given, dict):
        return {}
    found = Answers.of({name: _answer(name, value) for name, value in given.items()})
    versions = (
        {name: text(asked, name) or None for name in found} if isinstance(asked, dict) else {}
    )
    return {"answers": found, "asked": Answers.of(versions)}


def answered(fields: Fields) -> Review | None:
    """A review that holds only the record's answers."""
    said = answers(fields)
    if not said.get("answers"):
        return None
    if (verdict := said["answers"].get("verdict")) in VERDICTS:  # Exports list it among them.
        said |= {"verdict": verdict, "answers": said["answers"].having("verdict", None)}
    return Review(**said)


def _answer(name: str, value: Any) -> Answer | None:
    if isinstance(value, list) and all(isinstance(it, str) for it in value):
        return tuple(value)
    if value is None or isinstance(value, str):
        return value or None
    if isinstance(value, bool) or (number := whole_number(value)) is None or abs(number) > 10**9:
        raise BadRecord(
            f"the answer to '{name}' should be text, a whole number or a list of texts, but is "
            f"{describe(value)}"
        )
    return number


def links(fields: Fields) -> tuple[StepLink, ...]:
    """They join the note once the steps that they name are known."""
    return tuple(map(_link, _listed(fields, "links")))


def _listed(fields: Fields, name: str) -> list[Fields]:
    return [] if is_blank(fields.get(name)) else objects(fields[name], name)


def _span(fields: Fields) -> Span:
    start, end = (as_int(fields.get(name), f"spans[].{name}") for name in ("start", "end"))
    if not 0 <= start < end:
        raise BadRecord(f"'spans' marks {start} to {end}, which holds no text")
    return start, end


def _link(fields: Fields) -> StepLink:
    given = text(fields, "kind")
    if (name := "_".join(given.lower().split())) not in LINK_KINDS:
        found = given[:40] or "missing"
        raise BadRecord(f"'links[].kind' should be {' or '.join(LINK_KINDS)}, but is {found}")
    set_ = (it for it in ("start", "last_step", "end") if fields.get(it) is not None)
    more = {it: as_int(fields[it], f"links[].{it}") for it in set_}
    return StepLink(name, as_int(fields.get("step"), "links[].step"), **more)


def review(fields: Fields) -> Review:
    keys = ("verdict", "comment", "flag", "reason", "outcome", "outcome_shown")
    said: dict[str, Any] = {key: text(fields, key) for key in keys}
    found = Review(**said | answers(fields))
    choices = {"verdict": VERDICTS, "flag": FLAGS, "outcome": OUTCOMES, "outcome_shown": OUTCOMES}
    for name, allowed in choices.items():
        if (value := getattr(found, name)) and value not in allowed:
            raise BadRecord(f"'{name}' should be one of {', '.join(allowed)}, but is {value[:40]}")
    return found
