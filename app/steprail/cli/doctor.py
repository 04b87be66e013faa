from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from steprail.cli.common import AsJson, print_result, progress_bar
from steprail.domain.errors import SteprailError


def command(
    path: Annotated[
        Path | None, Argument(metavar="[PROJECT]", help="Also check this project, row by row.")
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE.gguf", help="Load and time this model.")
    ] = None,
    log: Annotated[
        Path | None, Option(metavar="FILE", help="Write a report for support, with no trace text.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check the installation, this computer, a model and a project."""
    from steprail.project.recovery import doctor

    with progress_bar("Checking") as on_progress:
        findings = doctor.examine(path, model, on_progress)
    broken = [it.topic for it in findings if it.state == "broken"]
    data = {"ok": not broken, "checks": [it._asdict() for it in findings]}
    print_result(as_json, data, doctor.as_text(findings))
    if log:
        doctor.write_report(log, findings)
    if broken:
        raise SteprailError(f"something is broken: {', '.join(broken)}.")
