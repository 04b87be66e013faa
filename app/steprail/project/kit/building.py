"""The vendor's kit: one folder with all that a laptop with no network needs."""

import hashlib
import json
import secrets
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from steprail.assist.judges.quick_local import check_gguf
from steprail.assist.models.catalogue import get, listing_of, parts_of
from steprail.assist.models.listed import APACHE, CATALOGUE, Listed
from steprail.domain.dealing import file_name_fault
from steprail.domain.errors import InputError, SteprailError
from steprail.project.kit import installer_files
from steprail.project.kit.installer_files import COMPONENTS, LICENCES, Notices
from steprail.project.prelabel import model_choice
from steprail.project.project import SUFFIX, OnProgress, Project, quiet
from steprail.store.file.copies import write_copy
from steprail.system import policy, presets
from steprail.system.atomic import flush_file, flush_folder, remove_folder, rename
from steprail.system.capacity import MOST_ON_FAT
from steprail.system.paths import bundled

CHECKSUMS = "SHA256SUMS"
_CHUNK = 1 << 23


@dataclass(frozen=True)
class Kit:
    installers: Sequence[Path] = ()
    """With none: those beside the app, else the running Linux bundle itself."""
    model: Path | None = None
    model_licence: Path | None = None
    packs: Sequence[Path] = ()
    """Projects, or folders of them."""
    presets: Mapping[str, Any] = field(default_factory=dict)
    forbidden: Sequence[policy.Feature] = ()


def make_kit(folder: Path, kit: Kit, on_progress: OnProgress = quiet) -> list[str]:
    """The folder is whole or not there. Returns what its maker should know."""
    installers = _named_apart(kit.installers or installer_files.find())
    notices = list(map(installer_files.notices, installers))
    parts = _parts_of(kit.model) if kit.model else []
    packs = _named_apart([path for given in kit.packs for path in _projects_in(given)])
    if kit.model_licence and not kit.model:
        raise SteprailError("A model's licence was given, but no model.")
    with _new_folder(folder) as draft:
        for pack in packs:
            with Project(pack) as project:
                write_copy(project.db, draft / "packs" / pack.name)
        copies = {draft / path.name: path for path in installers}
        if not installers:
            on_progress(0, "packing this app")
            installers = [_this_app(draft)]
            notices = [installer_files.notices(installers[0])]
        copies |= {draft / "models" / path.name: path for path in parts}
        if kit.model_licence:
            copies[draft / LICENCES / "model" / kit.model_licence.name] = kit.model_licence
        hashes = _copy(copies, on_progress)
        for name, content in _texts(kit, notices).items():
            _write(draft / name, content)
        hashes |= {path: _hash(path) for path in _files(draft) if path not in hashes}
        by_name = {path.relative_to(draft).as_posix(): it for path, it in sorted(hashes.items())}
        _write(draft / COMPONENTS, _bill([it.name for it in installers], notices, by_name))
        by_name[COMPONENTS] = _hash(draft / COMPONENTS)
        _write(draft / CHECKSUMS, "".join(f"{it}  {name}\n" for name, it in by_name.items()))
    return list(_notes(kit, parts))


def model_named(name: str, on_progress: OnProgress = quiet) -> Path:
    """One of `steprail model list`, which is downloaded if need be, else a file."""
    listed = next((it for it in CATALOGUE if it.name == name.lower()), None)
    return get(listed, on_progress=on_progress) if listed else Path(name)


def _listed(model: Path) -> Listed | None:
    """Only if the bundle has its licence's text."""
    listing = listing_of(model)
    return listing if listing and listing.licence == APACHE else None


def _this_app(folder: Path) -> Path:
    if archive := installer_files.archive_this_app(folder):
        return archive
    raise SteprailError(
        "No installer was found. Name one with --installer; `make dist` builds them."
    )


def _parts_of(model: Path) -> list[Path]:
    """A large model may come as several numbered files."""
    parts = parts_of(model) or [model]
    for part in parts:
        check_gguf(part)
    if model.suffix != ".gguf":
        raise InputError(model, None, "the laptop finds a model only if its name ends in .gguf.")
    return _named_apart(parts)


def _projects_in(given: Path) -> list[Path]:
    found = sorted(given.glob(f"*{SUFFIX}")) if given.is_dir() else [given]
    if not found:
        raise InputError(given, None, f"there is no {SUFFIX} file in this folder.")
    return found


def _named_apart(paths: Sequence[Path]) -> list[Path]:
    """They go into one folder, on a stick that may not tell capitals from small letters."""
    seen: dict[str, Path] = {}
    for path in paths:
        if file_name_fault(path.name):
            raise InputError(path, None, "a stick or a Windows laptop cannot hold this name.")
        if (other := seen.setdefault(path.name.casefold(), path)).resolve() != path.resolve():
            raise InputError(path, None, f"it has the same name as {other}.")
    return list(seen.values())


@contextmanager
def _new_folder(folder: Path) -> Iterator[Path]:
    folder = folder.resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(folder, None, "something is there already. A kit needs a new folder.")
    draft = folder.with_name(f".{folder.name}.{secrets.token_hex(4)}.part")
    try:
        draft.mkdir(parents=True)
        yield draft
        for path in _files(draft):  # The stick may be pulled as soon as this returns.
            flush_file(path)
        if folder.exists():
            folder.rmdir()
        rename(draft, folder)
        flush_folder(folder.parent)
    except OSError as error:
        about = Path(error.filename or draft)
        if about.is_relative_to(draft):
            raise InputError(folder, None, f"cannot be written: {error.strerror}.") from error
        raise InputError(about, None, f"{error.strerror}.") from error
    finally:
        with suppress(OSError):
            remove_folder(draft)


def _copy(sources: Mapping[Path, Path], on_progress: OnProgress) -> dict[Path, str]:
    """The hashes are of what was read, so a bad copy fails the check on the laptop."""
    total, done, hashes = sum(path.stat().st_size for path in sources.values()), 0, {}
    for target, source in sources.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256()
        with source.open("rb") as reading, target.open("wb") as writing:
            while chunk := reading.read(_CHUNK):
                digest.update(chunk)
                done += writing.write(chunk)
                on_progress(done / max(total, done), source.name)
        hashes[target] = digest.hexdigest()
    return hashes


def _texts(kit: Kit, notices: list[Notices]) -> dict[str, str | bytes]:
    texts: dict[str, str | bytes] = {
        f"{LICENCES}/{it.target}/{name}": text for it in notices for name, text in it.texts.items()
    }
    for name in ("README.txt", "install.sh"):
        texts[name] = bundled("resources", "kit", name).read_text("utf-8")
    if kit.model and (listed := _listed(kit.model)):
        made = "converted to GGUF from" if listed.source.convert_to else "from"
        texts[f"{LICENCES}/model/README.txt"] = (
            f"{listed.file} is {made} {listed.source.repository}.\n"
            f"Its licence is {listed.licence}; the text is in ../{notices[0].target}/common.\n"
        )
    if kit.presets:
        texts[presets.FILE] = presets.text(kit.presets)
    if kit.forbidden:
        texts[policy.FILE] = policy.text(kit.forbidden)
    return texts


def _bill(installers: list[str], notices: list[Notices], hashes: Mapping[str, str]) -> str:
    """CycloneDX: each installer with what it holds, and the model."""

    def file(name: str, kind: str, **fields: Any) -> dict[str, Any]:
        digest = [{"alg": "SHA-256", "content": hashes[name]}]
        return {"type": kind, "bom-ref": name, "name": Path(name).name, "hashes": digest, **fields}

    held = dict(zip(installers, notices, strict=True))
    own = [file(name, "application", version=it.version) for name, it in held.items()]
    for name in (name for name in hashes if name.startswith("models/")):
        listed = _listed(Path(name))
        licence = {"licenses": [{"license": {"id": listed.licence}}]} if listed else {}
        own.append(file(name, "machine-learning-model", **licence))
    inside = {one["bom-ref"]: one for it in notices for one in it.components}
    needs = {name: [one["bom-ref"] for one in it.components] for name, it in held.items()}
    needs["kit"] = [one["bom-ref"] for one in own]
    bill = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": uuid.uuid4().urn,
        "version": 1,
        "metadata": {
            "timestamp": datetime.now(UTC).isoformat(timespec="seconds"),
            "component": {"type": "application", "bom-ref": "kit", "name": "Steprail kit"},
        },
        "components": [*own, *inside.values()],
        "dependencies": [{"ref": name, "dependsOn": others} for name, others in needs.items()],
    }
    return json.dumps(bill, indent=1) + "\n"


def _notes(kit: Kit, parts: list[Path]) -> Iterator[str]:
    if kit.model and model_choice.is_starter(kit.model.name):
        yield model_choice.STARTER_WARNING
    elif kit.model and not (kit.model_licence or _listed(kit.model)):
        yield "The kit has no licence text for the model. Give one with --model-licence."
    if any(part.stat().st_size > MOST_ON_FAT for part in parts):
        yield "The model is over 4 GiB, too large for a FAT32 stick. Use exFAT."


def _write(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def _files(folder: Path) -> list[Path]:
    return list(filter(Path.is_file, folder.rglob("*")))


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
