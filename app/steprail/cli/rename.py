from typing import Annotated

from typer import Argument

from steprail.cli.common import ProjectPath
from steprail.project import Project


def command(
    path: ProjectPath,
    old: Annotated[str, Argument(metavar="OLD")],
    new: Annotated[str, Argument(metavar="NEW")],
) -> None:
    """Change a person's name. If someone has the new name, the two become one person."""
    from steprail.project.team.renaming import rename

    with Project(path, write=True) as project:
        print(rename(project, old, new).summary)
