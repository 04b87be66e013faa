from steprail.cli.common import AsJson, By, ProjectPath, print_page, progress_bar
from steprail.project import Project


def command(path: ProjectPath, as_json: AsJson = False, by: By = None) -> None:
    """Score each judge against people's labels, with 95% intervals."""
    from steprail.project.reports import agreement_data, scorecard

    with Project(path) as project, progress_bar("Scoring") as on_progress:
        agreement_data.check_field(project, by)
        page = scorecard.page(project, by, on_progress)
    print_page(as_json, page)
