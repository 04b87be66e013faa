"""What the commands share."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from steprail.project.project import OnProgress, quiet

ProjectPath = Annotated[Path, typer.Argument(metavar="PROJECT", help="A .steprail file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def warn(messages: Iterable[str], label: str = "warning") -> None:
    for message in messages:
        print(f"{label}: {message}", file=sys.stderr)


@contextmanager
def progress_bar(title: str) -> Iterator[OnProgress]:
    if not sys.stderr.isatty():
        yield quiet
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (
        title,
        BarColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda fraction, words: bar.update(task, completed=fraction, description=words)
