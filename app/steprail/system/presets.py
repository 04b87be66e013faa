"""The preferences that a vendor has chosen for a laptop. The user's own choices outrank them."""

import json
import tomllib
from collections.abc import Mapping
from typing import Any

from steprail.domain.errors import SteprailError
from steprail.system.paths import vendor_folders

FILE = "steprail-presets.toml"
THEMES = ("system", "light", "dark")
LEAST_ZOOM, MOST_ZOOM = 70, 250
NAMES = ("theme", "zoom", "gpu", "keys")


def preset(name: str) -> Any:
    """From the nearest file that has it, else None. A file that cannot be read has none."""
    for folder in vendor_folders() if name in NAMES else ():
        try:
            values = tomllib.loads((folder / FILE).read_text("utf-8-sig"))
        except (OSError, ValueError, RecursionError):
            continue
        if name in values:
            return values[name]
    return None


def parse(assignment: str) -> tuple[str, str | int]:
    """`theme=dark`, `zoom=120` or `gpu=off`."""
    name, _, value = assignment.partition("=")
    if name == "theme" and value in THEMES:
        return name, value
    if name == "zoom" and value in map(str, range(LEAST_ZOOM, MOST_ZOOM + 1)):
        return name, int(value)
    if name == "gpu" and value in ("on", "off"):
        return name, value == "on"
    raise SteprailError(
        f"'{assignment}' is no preset. Give theme={'|'.join(THEMES)}, gpu=on|off, "
        f"or zoom= a percentage from {LEAST_ZOOM} to {MOST_ZOOM}."
    )


def text(values: Mapping[str, Any]) -> str:
    lines = ["# Steprail starts with these until the user chooses otherwise."]
    lines += [f"{name} = {_toml(value)}" for name, value in values.items() if name != "keys"]
    if keys := values.get("keys"):
        lines += ["", "[keys]", *(f"{_toml(action)} = {_toml(it)}" for action, it in keys.items())]
    return "\n".join(lines) + "\n"


def _toml(value: Any) -> str:
    """JSON's strings, numbers and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False)
