"""Reading a setting's value, from JSON or from text as it was typed."""

import json
from typing import Any, NamedTuple

_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True}
_BOOLEANS |= {"false": False, "no": False, "off": False, "0": False}
_REWARD_KEYS = {"1": "correct", "+1": "correct", "0": "neutral", "-1": "incorrect"}


class Spec(NamedTuple):
    title: str
    help: str
    group: str = "Labelling"
    choices: tuple[str, ...] = ()
    limits: tuple[int, int] = (0, 0)
    one_line: bool = False


class RewardLabels(NamedTuple):
    correct: str = "Correct"
    neutral: str = "Neutral"
    incorrect: str = "Incorrect"


def parse(value: Any, current: Any, spec: Spec) -> Any:
    """As a value of the same type as `current`. A ValueError says what was expected."""
    word = str(value).strip().lower()
    if isinstance(current, bool):
        if word not in _BOOLEANS:
            raise ValueError("expected true or false")
        return _BOOLEANS[word]
    if isinstance(current, int):
        low, high = spec.limits
        if not word.isdecimal() or len(word) > 9 or not low <= int(word) <= high:
            raise ValueError(f"expected a whole number from {low} to {high}")
        return int(word)
    if isinstance(current, RewardLabels):
        return _reward_labels(collection(value), current)
    if isinstance(current, tuple):
        items = _texts(collection(value))
        for item in items:
            _check_choice(item, spec)
        return tuple(dict.fromkeys(items))
    if spec.choices:
        _check_choice(word, spec)
        return word
    if not isinstance(value, str):
        raise ValueError("expected text")
    return value


def _check_choice(word: str, spec: Spec) -> None:
    if spec.choices and word not in spec.choices:
        raise ValueError(f"expected one of {', '.join(spec.choices)}")


def collection(value: Any) -> Any:
    """Typed text is JSON, or else items between commas."""
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith(("[", "{")):
        try:
            return json.loads(value)
        except ValueError:
            if '"' in value:
                raise ValueError("this is not valid JSON") from None
    return [item.strip() for item in value.split(",") if item.strip()]


def _texts(items: Any) -> list[str]:
    if not isinstance(items, list | tuple) or not all(isinstance(i, str) and i for i in items):
        raise ValueError('expected a list of texts, such as a,b or ["a", "b"]')
    return list(items)


def _reward_labels(value: Any, current: RewardLabels) -> RewardLabels:
    if isinstance(value, dict):
        names = {_REWARD_KEYS.get(str(key), str(key)): name for key, name in value.items()}
        if not set(names) <= set(RewardLabels._fields):
            raise ValueError("the keys are correct, neutral and incorrect")
        _texts(list(names.values()))
        return current._replace(**names)
    words = _texts(value)
    if len(words) == 2:
        return current._replace(correct=words[0], incorrect=words[1])
    if len(words) != 3:
        raise ValueError("expected three names: for correct, neutral and incorrect")
    return RewardLabels(*words)
