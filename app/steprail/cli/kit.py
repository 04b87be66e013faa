from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from steprail.cli.common import progress_bar, warn
from steprail.system import policy, presets
from steprail.system.preferences import Preferences


def command(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="A new folder for the kit.")],
    installer: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE", help="An installer. Repeat for each system. Default: those of this app."
        ),
    ] = None,
    model: Annotated[
        str | None,
        Option(metavar="FILE.gguf|NAME", help="A model file, or a name from `model list`."),
    ] = None,
    model_licence: Annotated[
        Path | None, Option(metavar="FILE", help="The text of the model's licence.")
    ] = None,
    pack: Annotated[
        list[Path] | None, Option(metavar="FILE|FOLDER", help="Packs to hand out. Can be repeated.")
    ] = None,
    preset: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=VALUE", help="A preset: theme=dark, zoom=120 or gpu=off. Can be repeated."
        ),
    ] = None,
    my_keys: Annotated[
        bool, Option("--my-keys", help="Preset the keys as you have changed them.")
    ] = False,
    forbid: Annotated[
        list[str] | None,
        Option(metavar="endpoints|downloads", help="What the policy forbids. Can be repeated."),
    ] = None,
) -> None:
    """Make a folder with all that a laptop with no network needs."""
    from steprail.project.kit.building import Kit, make_kit, model_named

    chosen: dict[str, object] = dict(map(presets.parse, preset or []))
    forbidden = [policy.feature_named(name) for names in forbid or [] for name in names.split(",")]
    if my_keys:
        chosen["keys"] = Preferences().get("keys", dict[str, object]())
    with progress_bar("Copying") as on_progress:
        file = model_named(model, on_progress) if model else None
        kit = Kit(installer or [], file, model_licence, pack or [], chosen, forbidden)
        notes = make_kit(folder, kit, on_progress)
    warn(notes, "note")
    print(f"The kit is in {folder}. Its README.txt says how to install it.")
