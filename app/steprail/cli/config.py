import json
from typing import Annotated

from typer import Argument

from steprail.cli.common import AsJson, ProjectPath, print_json, warn
from steprail.domain.errors import SteprailError
from steprail.project import Project
from steprail.project.questions import packs_out


def command(
    path: ProjectPath,
    pairs: Annotated[list[str] | None, Argument(metavar="[KEY=VALUE]...")] = None,
    as_json: AsJson = False,
) -> None:
    """Show or change settings. Creates the project if it is missing."""
    changes = {}
    for pair in pairs or []:
        key, equals, value = pair.partition("=")
        if not equals:
            raise SteprailError(f"'{pair}' should be KEY=VALUE.")
        changes[key.strip()] = value
    with Project(path, create=bool(changes) or not path.exists()) as project:
        if changes:
            asked = project.settings.questions
            project.configure(changes)
            warn(packs_out.warnings(project, asked))
        if "excluded_annotators" in changes:
            known = project.annotators()
            listed = ", ".join(known) or "nobody yet"
            warn(
                f"Nobody called '{name}' has a label here. Those who have: {listed}."
                for name in project.settings.excluded_annotators
                if name not in known
            )
    settings = project.settings.as_json()
    if as_json:
        print_json(settings)
        return
    for key in changes or settings:
        plain = isinstance(settings[key], str)
        print(f"{key}={settings[key] if plain else json.dumps(settings[key], ensure_ascii=False)}")
