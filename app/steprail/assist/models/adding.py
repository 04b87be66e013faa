"""Adding a model of the lab's own: a chat model or a process reward model, from its checkpoint."""

import re
from pathlib import Path
from typing import NamedTuple

from steprail.assist.models import catalogue
from steprail.assist.models.convert import Conversion
from steprail.assist.models.convert.checkpoint import Checkpoint
from steprail.assist.models.convert.rewards import add_recipe, kind_of
from steprail.assist.models.split_gguf import split
from steprail.domain.errors import InputError
from steprail.domain.progress import OnProgress, quiet
from steprail.system import capacity
from steprail.system.atomic import scratch_folder

_SAYS_NOTHING = re.compile(r"(?i)checkpoint-\d+|final|merged|model|outputs?")
"""A folder of such a name is known by its parent's too."""
_SOUNDS_LIKE_A_PRM = re.compile(r"(?i)(?<![a-z])prm")


class Added(NamedTuple):
    path: Path
    notes: list[str]


def add(
    folder: Path,
    to: Path | None = None,
    file_type: str = "Q8_0",
    profile: str = "",
    separator: str | None = None,
    on_progress: OnProgress = quiet,
) -> Added:
    """The GGUF is named after the folder and its file type, and replaces one of that name."""
    conversion, name = Conversion(Checkpoint(folder)), _name_of(folder)
    kind = kind_of(conversion.checkpoint, name)
    if kind or profile:
        notes = [add_recipe(conversion, kind, profile, separator)]
    elif separator is not None:
        cause = "it is a chat model, which has no separator. If it is a PRM, name its --profile."
        raise InputError(folder, None, cause)
    else:
        notes = ["It is a chat model."]
        if _SOUNDS_LIKE_A_PRM.search(name):
            notes.append("If it is a PRM that answers with + or -, add it again with a --profile.")
    to = to or catalogue.own_folder()
    target = to / f"{name.lower()}-{file_type.lower()}.gguf"
    if catalogue.find(target.name, to):
        notes.append("It replaced an earlier file of the same name.")
    if conversion.size(file_type) <= (largest := capacity.largest_file(to)):
        conversion.write(target, file_type, name, on_progress)
        return Added(target, notes)
    for place in (to, catalogue.own_folder()):
        place.mkdir(parents=True, exist_ok=True)
    with scratch_folder(".", catalogue.own_folder()) as here:
        conversion.write(whole := Path(here, target.name), file_type, name, on_progress)
        return Added(split(whole, to, largest), notes)


def _name_of(folder: Path) -> str:
    folder = folder.resolve()
    name = folder.name
    if folder.parent.name == "snapshots":  # Hugging Face's cache: models--OWNER--NAME/snapshots/ID
        name = folder.parent.parent.name.rpartition("--")[2]
    elif _SAYS_NOTHING.fullmatch(name):
        name = f"{folder.parent.name}-{name}"
    return re.sub(r"[^\w.]+", "-", name).strip("-.") or "model"
