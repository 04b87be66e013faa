from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from steprail.project import Project


def command(
    path: Annotated[Path | None, Argument(metavar="[PROJECT]")] = None,
    annotator: Annotated[str, Option(help="The name on your labels.")] = "demo",
) -> None:
    """Open the demo. With no display, export it and save a screenshot instead."""
    from steprail.project.checking.check_project import check_new
    from steprail.project.demo import prepare_demo
    from steprail.project.exporting.files import ExportOptions, export
    from steprail.ui import app

    path = prepare_demo(path)
    if app.has_display():
        app.launch(path, annotator)
        return
    exported, picture = path.with_name(f"{path.stem}-export.jsonl"), path.with_suffix(".png")
    with Project(path, write=True) as project:
        check_new(project)
        export(project, exported, ExportOptions("steprail"))
    app.screenshot(path, annotator, picture)
    print("There is no display, so the demo ran without a window.")
    print(f"Project:    {path}\nExport:     {exported}\nScreenshot: {picture}")
