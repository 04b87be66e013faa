"""Getting a publisher's checkpoint from Hugging Face, and making one GGUF of it."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import httpx2 as httpx
import huggingface_hub
from huggingface_hub.errors import HfHubHTTPError

from steprail.assist.models.convert import Conversion
from steprail.assist.models.convert.checkpoint import Checkpoint
from steprail.assist.models.convert.rewards import add_recipe, kind_of
from steprail.assist.models.download import cause_of, fetch, need_room, partial_of
from steprail.assist.models.listed import Listed, RemoteFile
from steprail.domain.errors import SteprailError
from steprail.domain.progress import OnProgress, quiet
from steprail.domain.words import size_in_words
from steprail.system.atomic import remove_folder, rename

_NEEDED = ("config.json", "tokenizer.json", "tokenizer_config.json")
_OPTIONAL = ("special_tokens_map.json", "chat_template.jinja")
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_CHECKSUM = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_TIMEOUT = 30


def download(model: Listed, folder: Path, on_progress: OnProgress) -> Path:
    """Whatever stops it, the next call goes on from the bytes that have arrived."""
    target, source = folder / model.file, model.source
    if not source.convert_to:
        fetch(_url(model, model.file), target, *source.known[model.file], on_progress)
        return target
    checkpoint = folder / f".{model.name}"
    checkpoint.mkdir(parents=True, exist_ok=True)
    have = sum(it.stat().st_size for it in checkpoint.iterdir())
    need_room(folder, model.room - have)
    on_progress(0, "asking for its files")
    files = dict(_settings(model)) | dict(_weights(model, checkpoint))
    total, done = sum(it.size for it in files.values()), 0
    for name, file in files.items():

        def report(share: float, words: str, done: int = done, size: int = file.size) -> None:
            here = int(done + share * size)
            amount = f"{size_in_words(here)} of {size_in_words(total)}"
            on_progress(here / total, amount if words[:1].isdigit() else words)

        _fetch(model, name, file, checkpoint, report)
        done += file.size
    conversion, name = Conversion(Checkpoint(checkpoint)), source.own_name or model.title
    if model.is_prm:
        add_recipe(conversion, kind_of(conversion.checkpoint, name), "", None)
    conversion.write(target, source.convert_to, name, on_progress)
    with suppress(OSError):
        remove_folder(checkpoint)
    return target


def _settings(model: Listed) -> Iterator[tuple[str, RemoteFile]]:
    for name in _NEEDED:
        yield name, _required(model, name)
    for name in _OPTIONAL:
        if file := _described(model, name):
            yield name, file


def _weights(model: Listed, checkpoint: Path) -> Iterator[tuple[str, RemoteFile]]:
    """One file, or the shards that an index names."""
    for name in _WEIGHTS:
        if file := _described(model, name):
            yield name, file
            return
        if file := _described(model, index := f"{name}.index.json"):
            _fetch(model, index, file, checkpoint, quiet)
            try:
                named = json.loads((checkpoint / index).read_bytes())["weight_map"].values()
                shards = sorted({Path(it).name for it in named})
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                raise SteprailError(f"{_url(model, index)} names no weights.") from error
            yield from ((shard, _required(model, shard)) for shard in shards)
            return
    raise SteprailError(f"{model.source.repository} has no {' or '.join(_WEIGHTS)}.")


def _fetch(model: Listed, name: str, file: RemoteFile, folder: Path, report: OnProgress) -> None:
    """One from an earlier try is checked again, since its publisher may have changed it."""
    if (target := folder / name).exists():
        rename(target, partial_of(target))
    fetch(_url(model, name), target, *file, report)


def _required(model: Listed, name: str) -> RemoteFile:
    if file := _described(model, name):
        return file
    raise SteprailError(f"The model could not be downloaded: {_url(model, name)} answered 404.")


def _described(model: Listed, name: str) -> RemoteFile | None:
    """By the list, else by the hub itself. None if there is no such file."""
    if known := model.source.known.get(name):
        return known
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    url = _url(model, name)
    try:
        said = huggingface_hub.get_hf_file_metadata(url, token=False, timeout=_TIMEOUT)
    except (httpx.HTTPError, OSError) as error:
        status = error.response.status_code if isinstance(error, HfHubHTTPError) else 0
        if status == 404:
            return None
        cause = f"{url} answered {status}" if status else cause_of(error)
        raise SteprailError(f"The model could not be downloaded: {cause}.") from error
    if not (said.size and said.etag and _CHECKSUM.fullmatch(said.etag)):
        raise SteprailError(f"{url} came with no checksum. Does this network want a login?")
    return RemoteFile(said.size, said.etag)


def _url(model: Listed, name: str) -> str:
    source = model.source
    return huggingface_hub.hf_hub_url(source.repository, name, revision=source.revision)
