from typing import Annotated

from typer import Option

from steprail.cli.common import (
    AsJson,
    Batches,
    Ids,
    ProjectPath,
    Where,
    print_json,
    progress_bar,
    warn,
)
from steprail.domain.errors import SteprailError
from steprail.domain.scope import Scope
from steprail.project import Project


def command(
    path: ProjectPath,
    ids: Ids = None,
    batch: Batches = None,
    where: Where = None,
    erase: Annotated[
        bool, Option("--erase", help="Remove their text and labels for good.")
    ] = False,
    undo: Annotated[bool, Option("--undo", help="Put withdrawn traces back.")] = False,
    as_json: AsJson = False,
) -> None:
    """Take traces out of the job. Withdrawing a batch takes back its whole import."""
    from steprail.project.batches import withdrawing

    if erase and undo:
        raise SteprailError("An erasure cannot be undone. Give only one of --erase and --undo.")
    with Project(path, write=True) as project, progress_bar("Withdrawing") as on_progress:
        choice = withdrawing.choose(project, ids or [], Scope.of(batch, where))
        if erase:
            report = withdrawing.erase(project, choice, on_progress)
        elif undo:
            report = withdrawing.put_back(project, choice)
        else:
            report = withdrawing.withdraw(project, choice)
    if as_json:
        print_json({"ids": report.ids, "added_to": report.added_to, "notices": report.notices})
        return
    print(report.summary)
    warn(report.notices, "note")
