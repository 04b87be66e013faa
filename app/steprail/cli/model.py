from pathlib import Path
from typing import Annotated

import typer

from steprail.cli.common import warn
from steprail.domain.errors import SteprailError
from steprail.project import models

command = typer.Typer(help="List or download models.", no_args_is_help=True, rich_markup_mode=None)


@command.command("list")
def list_models() -> None:
    """Show the models that Steprail can download."""
    place = models.installed_starter() or "not downloaded"
    print(f"starter  SmolLM2-135M-Instruct, Q8_0, 145 MB, Apache-2.0  ({place})")
    print(f"\n{models.STARTER_WARNING}\n{models.BETTER_MODELS}")


@command.command()
def get(
    name: str, to: Annotated[Path | None, typer.Option(help="The folder to put it in.")] = None
) -> None:
    """Download a model from huggingface.co and print its path."""
    if name != "starter":
        raise SteprailError(f"There is no model named '{name}'. See `steprail model list`.")
    print(models.get_starter(to))
    warn([models.STARTER_WARNING], "note")
