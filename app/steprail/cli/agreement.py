from steprail.cli.common import (
    AsJson,
    Batches,
    By,
    Guidelines,
    ProjectPath,
    Where,
    print_page,
    progress_bar,
)
from steprail.domain.scope import Scope
from steprail.project import Project


def command(
    path: ProjectPath,
    by: By = None,
    batch: Batches = None,
    where: Where = None,
    guidelines: Guidelines = None,
    as_json: AsJson = False,
) -> None:
    """Show how far annotators agree, step by step, with 95% intervals."""
    from steprail.project.reports import agreement_data

    with Project(path) as project, progress_bar("Reading") as on_progress:
        part = project.narrowed(Scope.of(batch, where, guidelines))
        page = agreement_data.page(part, by, on_progress)
    print_page(as_json, page)
