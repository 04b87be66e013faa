"""Write the manual's pages that follow from declarations. `make manual` runs it.

To change their words, change a command's help, a setting's help, an action's title or
resources/manual.md.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from pathlib import Path
from typing import Any

import typer

from steprail.cli.main import command_line
from steprail.domain.settings import SPECS, Settings
from steprail.system.paths import bundled
from steprail.ui.actions.menus import ACTIONS, MENUS

DOCS = Path(__file__).resolve().parents[1] / "docs"
_GENERATED = "<!-- `make manual` writes this page. -->"
_SHARED_BY = 3
"""A flag that this many commands declare alike is explained once."""
_ARROWS = {"Left": "←", "Right": "→", "Up": "↑", "Down": "↓"}

_COMMANDS = """\
`steprail [PROJECT] [--annotator NAME]` opens the window, and `steprail --version` prints the
version. A command exits with status 0, or else prints the cause on standard error. Only one window
or command at a time may change a project. Commands that only read it work at any time. Piped output
is UTF-8."""
_SETTINGS = """\
Change these under *Project > Settings*, or with `steprail config`. Write a list with commas, or as
JSON. They belong to the project and travel in packs. Your keys, theme, zoom, model and sync folder
belong to the computer, so choose the last two again if you move a project."""
_KEYS = """\
These are the default keys, by menu. *Help > Keys* changes them. On macOS, read Cmd for Ctrl and
Option for Alt. On an AZERTY keyboard the digits work without Shift, and on a non-Latin one each key
acts as the key in its place on a US keyboard."""


def _table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in (titles, *rows)]
    return "\n".join([lines[0], "|".join(["---"] * len(titles)), *lines[1:]])


def _code(words: Iterable[str]) -> str:
    return ", ".join(f"`{it}`" for it in words)


def commands(group: Any = None, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each command by its full name, such as `model get`."""
    for name, command in (group or typer.main.get_command(command_line())).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def _flags(command: Any) -> list[tuple[str, str]]:
    return [_flag(it) for it in command.params if it.param_type_name == "option"]


def _flag(option: Any) -> tuple[str, str]:
    words = option.help or ""
    if isinstance(option.default, Enum):
        words += f" One of {_code(type(option.default))}."
    if option.default not in (None, "") and not option.is_flag:
        words += f" Default: `{option.default}`."
    value = "" if option.is_flag else f" {option.metavar or 'VALUE'}"
    return f"`{option.opts[0]}{value}`", words


def _commands_page() -> Iterator[str]:
    users = defaultdict(list)
    for name, command in commands():
        for flag in _flags(command):
            users[flag].append(name)
    shared = [flag for flag, names in users.items() if len(names) >= _SHARED_BY]
    yield from ("# Commands", _COMMANDS, "Several commands share these flags:")
    yield _table(("Flag", "Meaning"), shared)
    for name, command in commands():
        arguments = [it.metavar for it in command.params if it.param_type_name == "argument"]
        flags = _flags(command)
        usage = [name, *arguments, *(f"[{it[0].strip('`')}]" for it in flags if it in shared)]
        yield f"## {name}"
        yield f"`steprail {' '.join(usage)}`"
        yield " ".join(command.help.split())
        if own := [it for it in flags if it not in shared]:
            yield _table(("Flag", "Meaning"), own)


def _settings_page() -> Iterator[str]:
    def row(key: str, default: Any) -> tuple[str, str, str]:
        if isinstance(default, dict):
            default = list(default.values())
        if isinstance(default, list | tuple):
            default = ",".join(default)
        shown = default if isinstance(default, str) else json.dumps(default)
        choices = f" Choices: {_code(SPECS[key].choices)}." if SPECS[key].choices else ""
        return f"`{key}`", f"`{shown}`" if shown else "none", SPECS[key].help + choices

    yield from ("# Settings", _SETTINGS)
    yield "```\nsteprail config job.steprail mode=first_error tags=tone,style\n```"
    rows = [row(key, default) for key, default in Settings().as_json().items()]
    yield _table(("Setting", "Default", "Meaning"), rows)


def _key(declared: str) -> str:
    key = declared.lower() if len(declared) == 1 else declared
    return re.sub(r"\b(Left|Right|Up|Down)$", lambda found: _ARROWS[found[1]], key)


def _keys_page() -> Iterator[str]:
    yield from ("# Keys", _KEYS)
    for menu, actions in MENUS.items():
        yield f"## {menu.replace('&', '')}"
        rows = [(_code(map(_key, it.keys)), it.title.rstrip("…")) for it in actions if it.keys]
        yield _table(("Key", "Action"), rows)


def _expert_page() -> Iterator[str]:
    source = bundled("resources", "manual.md").read_text("utf-8")
    text = (
        source[source.index("\n## ") :].strip().replace("](pictures/", "](../resources/pictures/")
    )
    yield "# The expert's guide"
    yield "*Help > Manual* shows this guide in Steprail."
    yield re.sub(r"\{([\w.]+)\}", lambda found: f"`{_key(ACTIONS[found[1]].keys[0])}`", text)


def pages() -> dict[Path, str]:
    parts = {
        "expert.md": _expert_page(),
        "reference/commands.md": _commands_page(),
        "reference/settings.md": _settings_page(),
        "reference/keys.md": _keys_page(),
    }
    return {DOCS / name: "\n\n".join([_GENERATED, *it]) + "\n" for name, it in parts.items()}


if __name__ == "__main__":
    for page, written in pages().items():
        page.write_text(written, "utf-8", newline="\n")
