"""The starter model, and where it is kept."""

import hashlib
import logging
from pathlib import Path

from steprail.domain.errors import SteprailError
from steprail.system.atomic import replacing
from steprail.system.paths import home

STARTER_FILE = "smollm2-135m-instruct-q8_0.gguf"
STARTER_WARNING = "The starter model only shows the workflow: it judges no better than chance."
BETTER_MODELS = (
    "For real work choose a GGUF of Qwen2.5-14B-Instruct or a larger model; "
    "Qwen2.5-7B-Instruct is the smallest worth trying."
)
_REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
_WEIGHTS_SHA256 = "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"


def starter_path(folder: Path | None = None) -> Path:
    return (folder or home() / "models") / STARTER_FILE


def get_starter(folder: Path | None = None) -> Path:
    """Download SmolLM2-135M-Instruct and convert it to GGUF, unless that has been done."""
    target = starter_path(folder)
    if target.exists():
        return target
    from huggingface_hub import hf_hub_download

    from steprail.assist import smollm

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        files = {name: Path(hf_hub_download(_REPOSITORY, name)) for name in smollm.FILES}
    except Exception as error:  # The hub's client raises those of several HTTP libraries.
        cause = str(error).strip().partition("\n")[0]
        raise SteprailError(f"The starter model could not be downloaded: {cause}") from error
    with files[smollm.WEIGHTS].open("rb") as weights:
        if hashlib.file_digest(weights, "sha256").hexdigest() != _WEIGHTS_SHA256:
            raise SteprailError(f"{weights.name}: the checksum is wrong. Delete it and try again.")
    with replacing(target) as draft:
        smollm.convert(files[smollm.WEIGHTS].parent, draft)
    return target
