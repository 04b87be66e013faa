from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from steprail.assist.judges import profiles, reward_profiles
from steprail.assist.llama import gpu_trials
from steprail.assist.models import catalogue, listed, memory
from steprail.cli.common import progress_bar, warn
from steprail.domain.errors import SteprailError
from steprail.domain.words import size_in_words
from steprail.project.prelabel import gpu, model_choice

command = typer.Typer(
    help="List, download or add models.", no_args_is_help=True, rich_markup_mode=None
)
_To = Annotated[Path | None, typer.Option(help="The folder to put it in.")]
_ROW = "{:21}{:19}{:22}{:>6}{:>10}  {}"
_NOTES = """\
Only smollm3-3b comes with a calibration. Any other model, such as a GGUF named with --model,
only ranks the steps until your project's blind labels have tested it. A published F1 is on
ProcessBench, and was not measured in Steprail."""


class GpuWish(StrEnum):
    ON = "on"
    OFF = "off"
    TRY = "try"


@command.command("list")
def list_models() -> None:
    """Show the models that Steprail can download, and those on this machine."""
    print(_ROW.format("Name", "For", "Accuracy", "Memory", "Download", "Licence"))
    for it in listed.CATALOGUE:
        size = size_in_words(it.download_size)
        row = _ROW.format(it.name, it.subjects, it.evidence, it.laptop, size, it.licence)
        print(row if it.fits else f"{row:91}(too large for this machine)")
    print(f"\n{listed.advice()}\n{_NOTES}")
    print("\nOn this machine:", *(list(map(str, catalogue.found())) or ["none"]), sep="\n  ")


@command.command()
def get(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    to: _To = None,
) -> None:
    """Download a model from huggingface.co and print its path. Stop it at any time; it resumes."""
    model = listed.listed(name)
    warn(filter(None, [memory.warning(model.memory)]))
    with progress_bar(model.title) as on_progress:
        path = catalogue.get(model, to, on_progress)
    print(path)
    warn([model.about], "note")
    if model.licence != listed.APACHE:
        warn([f"Read its licence before you use it: see {model.source.repository}."], "note")


@command.command()
def add(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="A Hugging Face checkpoint, with config.json.")
    ],
    to: _To = None,
    file_type: Annotated[
        str, typer.Option("--type", help="The precision: float (unchanged), Q8_0, Q4_K_M or Q4_0.")
    ] = "Q8_0",
    separator: Annotated[
        str | None,
        typer.Option(help=r"What followed each step in a PRM's training; \n is a line break."),
    ] = None,
    profile: Annotated[
        str, typer.Option(help=f"A PRM's profile: {', '.join(reward_profiles.BUILT_IN)} or a file.")
    ] = "",
) -> None:
    """Convert a chat model or a process reward model (PRM) to GGUF, and print its path."""
    from steprail.assist.models import adding

    if separator:
        separator = separator.replace(r"\n", "\n").replace(r"\t", "\t")
    file_type = "float" if file_type.lower() == "float" else file_type.upper()
    with progress_bar("Adding") as on_progress:
        path, notes = adding.add(folder, to, file_type, profile, separator, on_progress)
    print(path)
    warn(notes, "note")
    warn(model_choice.warnings(path))


@command.command("gpu")
def choose_gpu(
    wish: Annotated[
        GpuWish | None,
        typer.Argument(
            metavar="[on|off|try]",
            help="Turn it on or off for this computer, or forget what was found and try it now.",
        ),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(metavar="FILE.gguf", help="The model to ask about; else the best at hand."),
    ] = None,
) -> None:
    """Say whether a model uses the GPU, as it does where a trial finds it faster."""
    model = model or model_choice.model_at_hand()
    if wish is GpuWish.TRY:
        if not model:
            raise SteprailError("A trial needs a model. Name one with --model FILE.gguf.")
        with progress_bar("Trying the GPU") as on_progress:
            on_progress(0, model.name)
            gpu.try_now(model)
    elif wish:
        gpu_trials.allow(wish is GpuWish.ON)
    found = gpu.status(model)
    print(*filter(None, (found.words, found.failure, found.failure and gpu.TRY_AGAIN)))


@command.command()
def profile(name: Annotated[str, typer.Argument(metavar="NAME")]) -> None:
    """Check and print a profile of the deliberate judge or of a PRM, to copy and edit."""
    kind = reward_profiles if name in reward_profiles.BUILT_IN else profiles
    kind.load(name)
    print(kind.path_of(name).read_text("utf-8-sig"), end="")
