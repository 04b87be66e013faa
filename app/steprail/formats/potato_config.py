"""Reading a Potato task's YAML into settings and import options. Nothing in it is contacted."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from steprail.domain.errors import InputError
from steprail.domain.settings import STRATEGIES

_LARGEST = 1 << 20
_SEGMENTATION = ("strategy", "min_step_chars", "max_steps", "markers", "sentences_per_step")
_SCHEME_DEFAULTS = {"mode": "first_error", "allow_neutral": False, "require_verification": False}


@dataclass
class PotatoConfig:
    files: list[Path] = field(default_factory=list)
    keys: dict[str, str] = field(default_factory=dict)
    """Values for the `..._key` fields of ReadOptions."""
    settings: dict[str, Any] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def read(path: Path) -> PotatoConfig:
    top = _Section(path, "", _load(path))
    config = PotatoConfig()
    folder = path.parent / str(top.take("task_dir") or ".")
    for entry in top.items("data_files"):
        name = str(entry.get("path") if isinstance(entry, dict) else entry)
        if "://" in name:
            config.notices.append(f"Ignored: the remote data file {name}.")
            continue
        places = [base / name for base in (folder, path.parent, Path())]
        config.files.append(next((place for place in places if place.exists()), places[0]))
    properties, cutting = top.section("item_properties"), top.section("cot_segmentation")
    keys = {"id_key": properties.take("id_key"), "problem_key": properties.take("text_key")}
    keys["source_key"], target = cutting.take("source_key"), cutting.take("target_key")
    config.settings = {k: v for k in _SEGMENTATION if (v := cutting.take(k)) is not None}
    if config.settings.get("strategy", "auto") not in STRATEGIES:
        config.notices.append(f"Ignored: the strategy '{config.settings['strategy']}'; using auto.")
        config.settings["strategy"] = "auto"
    if isinstance(marks := config.settings.get("markers"), list):  # "\n---\n" is our --- rule.
        config.settings["markers"] = [m.strip() or m if isinstance(m, str) else m for m in marks]
    scheme = top.first_of("annotation_schemes", "annotation_type", "process_reward")
    if scheme:
        config.settings |= {k: scheme.take(k, v) for k, v in _SCHEME_DEFAULTS.items()}
        if (words := scheme.take("reward_labels")) is not None:
            config.settings["reward_labels"] = words
        keys["steps_key"] = scheme.take("steps_key")
    display = top.section("instance_display").first_of("fields", "type", "cot_trace")
    if display:
        shown, options = display.take("key"), display.section("display_options")
        keys["steps_key"] = keys.get("steps_key") or shown
        lines = options.take("clamp_lines", 10)
        config.settings["clamp_lines"] = lines if options.take("collapse_long_steps", True) else 0
    if keys["source_key"]:  # A record that already has the target's list keeps it.
        keys["steps_key"] = target or "cot_steps"
    if keys["problem_key"] in (keys["source_key"], keys.get("steps_key")):
        del keys["problem_key"]
    config.keys = {name: str(key) for name, key in keys.items() if key}
    support = top.section("ai_support")
    if support.take("enabled"):
        kind, model = support.take("endpoint_type"), support.section("ai_config").take("model")
        config.notices.append(
            f"ai_support names the model '{_word(model)}' on a '{_word(kind)}' endpoint. It was not "
            "contacted or stored: pre-label with a local GGUF instead."
        )
    if ignored := top.unread():
        config.notices.append(f"Ignored: {', '.join(ignored)}.")
    return config


def _word(value: Any) -> str:
    return value if isinstance(value, str) else "unnamed"


def _load(path: Path) -> Any:
    import yaml

    try:
        if path.stat().st_size > _LARGEST:
            raise InputError(path, None, "it is larger than the limit of 1 MB for a configuration.")
        loaded = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise InputError(path, None, f"it cannot be read: {error.strerror}.") from error
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        raise InputError(
            path, mark and f"line {mark.line + 1}", f"not valid YAML: {problem}."
        ) from None
    # Aliases let a few lines stand for billions of values.
    pending, seen = [loaded], 0
    while pending:
        value, seen = pending.pop(), seen + 1
        pending += (
            value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        )
        if seen > 200_000:
            raise InputError(path, None, "it expands to more than the limit of 200,000 values.")
    if not isinstance(loaded, dict):
        raise InputError(path, None, "expected a Potato configuration: keys with their values.")
    return loaded


class _Section:
    """A mapping that remembers which of its keys were read."""

    def __init__(self, path: Path, name: str, values: Any) -> None:
        if values is not None and not isinstance(values, dict):
            raise InputError(path, name.rstrip("."), "expected keys with their values.")
        self._path, self._name, self._left = path, name, dict(values or {})
        self._children: list[_Section] = []

    def take(self, key: str, default: Any = None) -> Any:
        value = self._left.pop(key, None)
        return default if value is None else value

    def items(self, key: str) -> list[Any]:
        value = self.take(key, [])
        return value if isinstance(value, list) else [value]

    def section(self, key: str) -> "_Section":
        self._children.append(_Section(self._path, f"{self._name}{key}.", self.take(key)))
        return self._children[-1]

    def first_of(self, key: str, type_key: str, wanted: str) -> "_Section | None":
        found = None
        for index, item in enumerate(self.items(key)):
            kind = item.get(type_key) if isinstance(item, dict) else None
            if kind == wanted and found is None:
                found = _Section(self._path, f"{self._name}{key}[{index}].", item)
                found.take(type_key)
                self._children.append(found)
            else:
                self._left[f"{key}[{index}] ({_word(kind)})"] = None
        return found

    def unread(self) -> list[str]:
        own = [f"{self._name}{key}" for key in self._left]
        return own + [key for child in self._children for key in child.unread()]
