"""The models that are on this machine, whether they fit, and getting a listed one."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from steprail.assist.models import memory
from steprail.assist.models.header import read_header
from steprail.assist.models.listed import CATALOGUE, STARTER, Listed
from steprail.domain.errors import InputError
from steprail.domain.progress import OnProgress, quiet
from steprail.system import capacity, policy
from steprail.system.atomic import discard, replacing
from steprail.system.paths import beside_app, home

_PART = re.compile(r"(.*)-(\d{5})-of-(\d{5})\.gguf")


def own_folder() -> Path:
    return home() / "models"


def found(folder: Path | None = None) -> list[Path]:
    """The GGUFs in a folder, else those beside the app and downloaded. Of parts, the first."""
    places = [folder] if folder else [*beside_app(), own_folder()]
    files = (path for place in places for path in sorted(place.glob("[!.]*.gguf")))
    return [path for path in files if parts_of(path)[:1] == [path] and path.is_file()]


def find(file: str, folder: Path | None = None) -> Path | None:
    """The model of this name, whole or in parts."""
    return next((path for path in found(folder) if file in (path.name, whole_name(path))), None)


def whole_name(model: Path) -> str:
    return f"{part[1]}.gguf" if (part := _PART.fullmatch(model.name)) else model.name


def parts_of(model: Path) -> list[Path]:
    if not (part := _PART.fullmatch(model.name)):
        return [model]
    numbers = range(1, int(part[3]) + 1)
    return [model.with_name(f"{part[1]}-{n:05}-of-{part[3]}.gguf") for n in numbers]


def size_of(model: Path) -> int:
    """0 if it cannot be read."""
    with suppress(OSError):
        return sum(part.stat().st_size for part in parts_of(model))
    return 0


def listing_of(model: Path) -> Listed | None:
    return next((it for it in CATALOGUE if it.file == whole_name(model)), None)


def shape_of(model: Path) -> memory.Shape:
    """A listed model's is known without reading. A damaged file has none; loading it says why."""
    if listing := listing_of(model):
        return listing.shape
    with suppress(InputError):
        return memory.Shape.of(read_header(model))
    return memory.Shape()


def memory_warning(model: Path, context: int = memory.DEFAULT_CONTEXT) -> str:
    """Empty if it should fit."""
    return memory.warning(memory.needed(size_of(model), shape_of(model), context))


def get_starter(folder: Path | None = None) -> Path:
    return get(STARTER, folder)


def get(model: Listed, folder: Path | None = None, on_progress: OnProgress = quiet) -> Path:
    """Download the model, unless it is in the folder or can be copied there."""
    folder = folder or own_folder()
    if (there := find(model.file, folder)) and _complete(model, there):
        return there
    from steprail.assist.models.download import need_room

    folder.mkdir(parents=True, exist_ok=True)
    own, largest = own_folder() / model.file, capacity.largest_file(folder)
    had_it = _complete(model, own)
    if max(model.size, model.download_size) <= largest and not had_it:
        return _download(model, folder, on_progress)
    need_room(folder, model.size)
    source = own if had_it else _download(model, own.parent, on_progress)
    if size_of(source) <= largest:
        on_progress(0, "copying")
        with replacing(first := folder / model.file) as draft:
            shutil.copyfile(source, draft)
    else:
        from steprail.assist.models.split_gguf import split

        on_progress(0, "dividing it into parts that this drive can hold")
        first = split(source, folder, largest)
    if not had_it and source != first:
        discard(source)
    return first


def _complete(model: Listed, path: Path) -> bool:
    """A copy that someone broke off is too short."""
    return size_of(path) >= model.size * (0.99 if model.source.convert_to else 1)


def _download(model: Listed, folder: Path, on_progress: OnProgress) -> Path:
    policy.require("downloads")
    from steprail.assist.models.hub import download

    return download(model, folder, on_progress)
