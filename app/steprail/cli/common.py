"""What the commands share."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from steprail.domain.errors import SteprailError
from steprail.domain.figures import Page
from steprail.domain.words import counted, first_few
from steprail.project import Project
from steprail.project.project import OnProgress, quiet
from steprail.project.recovery import putting_back
from steprail.system.escaping import escape_output, escaped, unescaped_stderr
from steprail.system.lock import AlreadyOpen

_MOST_IDS = 10


def _with_labels_put_back(context: typer.Context, path: Path) -> Path:
    """No command works on an older copy as if it were the project."""
    if not (waiting := putting_back.waiting_at(path)):
        return path
    try:
        if waiting.count and context.params.get("dry_run"):
            raise SteprailError("A real run puts them back first.")
        if waiting.count:
            with Project(path, write=True) as project:
                done = putting_back.put_back(project, waiting)
            if done.changes:
                undo = "In the window, Project > Undo putting labels back takes them out."
                warn([f"{putting_back.in_words(project, done)} {undo}"], "note")
            if done.actions:
                warn([f"Saved {counted(done.actions, 'action')} left by the last window."], "note")
    except AlreadyOpen:
        pass  # That window sees to it.
    except SteprailError as error:
        warn(
            [f"{path} lacks {counted(waiting.count, 'change')} that wait on this computer. {error}"]
        )
    if waiting.homeless:
        warn([f"{path} lacks traces that were labelled in it. `steprail restore` has them."])
    return path


def share(typed: str) -> float:
    """Whoever takes the value checks its range."""
    try:
        return float(typed)
    except ValueError:
        raise typer.BadParameter(f"write a share from 0 to 1, such as 0.2, not {typed}.") from None


ProjectPath = Annotated[
    Path,
    typer.Argument(metavar="PROJECT", help="A .steprail file.", callback=_with_labels_put_back),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Ids = Annotated[list[str] | None, typer.Argument(metavar="[ID]...")]
Batches = Annotated[
    list[str] | None,
    typer.Option("--batch", metavar="NAME", help="Use only this batch. Can be repeated."),
]
Where = Annotated[
    list[str] | None,
    typer.Option(
        "--where",
        metavar="FIELD=VALUE",
        help="Use only traces with this value in their meta. A dot reaches into an object. "
        "If repeated, all must hold.",
    ),
]
Guidelines = Annotated[
    str | None,
    typer.Option(
        "--guidelines",
        metavar="VERSION",
        help="Use only traces labelled under this version of the guidelines. `old` means any "
        "earlier one.",
    ),
]
By = Annotated[
    str | None, typer.Option(metavar="FIELD", help="Break the figures down by this field of meta.")
]
Internal = Annotated[
    bool,
    typer.Option("--internal", help="Add real names, pace and gold scores. Not for the client."),
]
WithGold = Annotated[bool, typer.Option("--with-gold", help="Add the gold traces, marked as gold.")]


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_result(as_json: bool, data: Any, words: str) -> None:
    if as_json:
        print_json(data)
    else:
        print(words)


def print_page(as_json: bool, page: Page) -> None:
    from steprail.render.terminal import page_as_text

    print_result(as_json, page.data, page_as_text(page))


def warn(messages: Iterable[str], label: str = "warning") -> None:
    for message in messages:
        print(f"{label}: {message}", file=sys.stderr)


def warn_with_ids(notices: Iterable[str], ids: Mapping[str, Sequence[str]]) -> None:
    """Each count is followed by the first of the traces behind it."""
    printed: list[Sequence[str]] = []
    for notice in notices:
        warn([notice], "note")
        if (behind := ids.get(notice)) and printed[-1:] != [behind]:
            printed.append(behind)
            more = " (--json lists them all)" if len(behind) > _MOST_IDS else ""
            print(f"      {first_few(behind, _MOST_IDS)}{more}", file=sys.stderr)


@contextmanager
def progress_bar(title: str, clock: bool = True) -> Iterator[OnProgress]:
    """Without `clock`, the work's own words say how long is left."""
    if not sys.stderr.isatty():
        yield quiet
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (
        title,
        BarColumn(),
        TimeRemainingColumn() if clock else "",
        TextColumn("{task.description}", markup=False),
    )
    with Progress(*columns, console=Console(file=unescaped_stderr()), transient=True) as bar:
        escape_output()  # Rich has put streams of its own in place, and takes them away after.
        task = bar.add_task("", total=1)
        yield lambda fraction, words: bar.update(
            task, completed=fraction, description=escaped(words)
        )
