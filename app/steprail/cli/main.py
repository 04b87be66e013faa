"""Choosing the command, and turning errors into messages."""

import gc
import glob
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from keyword import iskeyword
from pathlib import Path
from typing import TYPE_CHECKING

from steprail import __version__
from steprail.domain.errors import SteprailError
from steprail.system.escaping import escape_output

if TYPE_CHECKING:
    import typer

_COMMANDS = (
    "demo",
    "import",
    "config",
    "status",
    "prelabel",
    "check",
    "export",
    "sync",
    "agreement",
    "evaluate",
    "pack",
    "merge",
    "release",
    "withdraw",
    "rename",
    "hours",
    "rollouts",
    "report",
    "model",
    "restore",
    "kit",
    "doctor",
)


def run(arguments: list[str]) -> None:
    escape_output()
    try:
        _dispatch(arguments)
    except SteprailError as error:
        sys.exit(f"steprail: {error}")
    except BrokenPipeError:
        sys.exit(1)
    except OSError as error:
        sys.exit(f"steprail: {error.filename or 'error'}: {error.strerror or error}.")
    except KeyboardInterrupt:
        print("steprail: stopped.", file=sys.stderr)
        sys.exit(130)
    except Exception as error:
        if os.environ.get("STEPRAIL_DEBUG"):
            raise
        from steprail.system import support_log

        sys.exit(f"steprail: {support_log.apology(error)}")


def _dispatch(arguments: list[str]) -> None:
    first = arguments[0] if arguments else ""
    if first == "--version":
        print(f"steprail {__version__}")
    elif first in (*_COMMANDS, "--help", "-h"):
        _run_command(with_wildcards_expanded(arguments) if sys.platform == "win32" else arguments)
    else:
        _open_window(arguments)


def with_wildcards_expanded(arguments: list[str]) -> list[str]:
    """Windows's shells leave `returns\\*.steprail` to the program. A bare `*` may be text."""
    expanded = []
    for argument in arguments:
        is_pattern = set(argument) & set("*?") and set(argument) & set("./\\")
        # Brackets are only part of a name there.
        found = glob.glob(argument.replace("[", "[[]")) if is_pattern else []  # noqa: PTH207
        expanded += sorted(found) or [argument]
    return expanded


def _open_window(arguments: list[str]) -> None:
    """Parsed without Typer, whose import would delay the first step on screen."""
    import argparse

    parser = argparse.ArgumentParser(prog="steprail", add_help=False)
    parser.add_argument("project", nargs="?", type=Path)
    parser.add_argument("--annotator")
    given, extra = parser.parse_known_args(arguments)
    if given.project and not given.project.suffix and not given.project.exists():
        raise SteprailError(
            f"'{given.project}' is no command or project. The commands: {', '.join(_COMMANDS)}."
        )
    if extra:
        parser.error(f"not understood: {' '.join(extra)}")
    gc.disable()  # Until the window is up: importing makes many objects and no garbage.
    from steprail.ui.app import launch

    launch(given.project, given.annotator)


def _run_command(arguments: list[str]) -> None:
    names = arguments[:1] if arguments[0] in _COMMANDS else _COMMANDS
    command_line(names)(arguments, prog_name="steprail")


def command_line(names: Sequence[str] = _COMMANDS) -> "typer.Typer":
    """With only the named commands, so that a run imports no more than it needs."""
    import typer

    app = typer.Typer(
        help="Grade every step of a model's reasoning.\n\n"
        "Without a command, `steprail [PROJECT] [--annotator NAME]` opens the window.",
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(lambda: None)  # Even one command is then named on the command line.
    for name in names:
        module = import_module(
            f"steprail.cli.{name}_" if iskeyword(name) else f"steprail.cli.{name}"
        )
        if isinstance(module.command, typer.Typer):
            app.add_typer(module.command, name=name)
        else:
            app.command(name)(module.command)
    return app
