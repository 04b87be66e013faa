from typing import Annotated

from typer import Option

from steprail.cli.common import AsJson, Batches, Ids, ProjectPath, Where, print_page, print_result
from steprail.domain.errors import SteprailError
from steprail.domain.scope import Scope
from steprail.project import Project
from steprail.project.team import held_back


def command(
    path: ProjectPath,
    ids: Ids = None,
    every: Annotated[bool, Option("--all", help="Release all that are held back.")] = False,
    deal_again: Annotated[
        bool, Option("--deal-again", help="Also take them from those who flagged them.")
    ] = False,
    batch: Batches = None,
    where: Where = None,
    as_json: AsJson = False,
) -> None:
    """Let held-back traces go out. With no id, list them with their reasons."""
    releasing = bool(ids or every)
    if deal_again and not releasing:
        raise SteprailError("Name the traces to deal again, or give --all.")
    with Project(path, write=releasing) as whole:
        project = whole.narrowed(Scope.of(batch, where))
        if not releasing:
            print_page(as_json, held_back.page(project))
            return
        numbers = (
            held_back.named(project, ids) if ids else [it.number for it in held_back.find(project)]
        )
        released = held_back.release(project, numbers, deal_again)
    print_result(as_json, released._asdict(), released.summary)
