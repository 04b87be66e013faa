from pathlib import Path
from typing import Annotated

import typer

from steprail.assist.judges import profiles
from steprail.assist.models import catalogue
from steprail.cli.common import progress_bar, warn
from steprail.domain.words import size_in_words

command = typer.Typer(help="List or download models.", no_args_is_help=True, rich_markup_mode=None)


@command.command("list")
def list_models() -> None:
    """Show the models that Steprail can download, and those on this machine."""
    rows = [("Name", "Model", "Size", "Licence", "")]
    for it in catalogue.CATALOGUE:
        note = it.purpose
        if catalogue.memory_warning(it.size):
            note += " (too large for this machine)"
        rows.append((it.name, it.title, size_in_words(it.size), it.licence, note))
    for name, title, size, licence, note in rows:
        print(f"{name:15}{title:22}{size:>8}  {licence:12}{note}".rstrip())
    print("\nOn this machine:", *(list(map(str, catalogue.found())) or ["none"]), sep="\n  ")
    print(f"\n{catalogue.STARTER_WARNING}\nAny other GGUF chat model works too, with --model.")


@command.command()
def get(
    name: str, to: Annotated[Path | None, typer.Option(help="The folder to put it in.")] = None
) -> None:
    """Download a model from huggingface.co and print its path. Stop it at any time; it resumes."""
    model = catalogue.listed(name)
    warn(filter(None, [catalogue.memory_warning(model.size)]))
    with progress_bar(model.title) as on_progress:
        path = catalogue.get(model, to, on_progress)
    print(path)
    if model is catalogue.STARTER:
        warn([catalogue.STARTER_WARNING], "note")


@command.command()
def profile(name: str) -> None:
    """Check and print a profile of the deliberate judge, to copy and edit."""
    profiles.load(name)
    print(profiles.path_of(name).read_text("utf-8-sig"), end="")
