"""What this computer has found out about its GPU, and the setting that turns it off."""

import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from steprail.system.paths import bundled
from steprail.system.preferences import Preferences

_FAILURE = "failure"
_UNFINISHED = "Its trial was cut short, or is still under way."


class Use(Enum):
    """Which GPU a model's process may use."""

    NONE = 0
    BUILT_IN = 1
    """One that llama.cpp was compiled for, such as Metal or CUDA. It needs no trial."""
    VULKAN = 2


class Gpu(NamedTuple):
    name: str = ""
    """Empty if there is none."""
    software: str = ""
    """Changes with its driver and with llama.cpp."""


class Outcome(NamedTuple):
    gpu: Gpu
    passed: bool
    words: str
    failure: str = ""
    """The error, if the GPU could not run this model. A new driver then gets no new trial."""


class Status(NamedTuple):
    words: str
    failure: str = ""
    """It may name a path."""


def vulkan_library() -> Path | None:
    """A bundle has one. From source, STEPRAIL_VULKAN names it."""
    name = "ggml-vulkan.dll" if sys.platform == "win32" else "libggml-vulkan.so"
    path = Path(os.environ.get("STEPRAIL_VULKAN") or bundled("gpu", name))
    return path.absolute() if path.is_file() else None


def allowed() -> bool:
    return Preferences().get("gpu", True)


def allow(on: bool) -> None:
    if on != allowed():
        Preferences().set(gpu=on)


def _found() -> Preferences:
    """Under the computer's name, since a home folder may roam."""
    return Preferences(f"gpu of {platform.node()}")


def failure() -> str:
    """Why no model may use the GPU, if its driver has crashed or hung."""
    return _found().get(_FAILURE, "")


def give_up(cause: str) -> None:
    _found().set(**{_FAILURE: cause})


@contextmanager
def under_way() -> Iterator[None]:
    """A driver that takes the whole computer down in its trial must not get another."""
    give_up(_UNFINISHED)
    try:
        yield
    finally:
        if failure() == _UNFINISHED:
            give_up("")


def anything_known() -> bool:
    return any(_found().all().values())


def forget() -> None:
    _found().set(**dict.fromkeys(_found().all()))


def _key(model: Path) -> str:
    """Not its hash, which takes seconds, nor its folder, which may be on a stick."""
    with suppress(OSError):
        return f"{model.name} {model.stat().st_size} {model.stat().st_mtime_ns}"
    return model.name


def outcomes(model: Path) -> dict[str, Outcome]:
    """By task, since a GPU that reads faster may not write faster."""
    found = {}
    for task, stored in _found().get(_key(model), dict[str, object]()).items():
        match stored:
            case [[str(name), str(software)], bool(passed), str(words), str(failed)]:
                found[task] = Outcome(Gpu(name, software), passed, words, failed)
    return found


def remember(model: Path, task: str, outcome: Outcome | None) -> None:
    known = {**outcomes(model), task: outcome}
    _found().set(**{_key(model): {name: it for name, it in known.items() if it}})


def use_for(model: Path, task: str) -> Use:
    outcome = outcomes(model).get(task)
    if not allowed() or failure() or (outcome and outcome.failure):
        return Use.NONE
    return Use.VULKAN if outcome and outcome.passed and vulkan_library() else Use.BUILT_IN


def status(model: Path | None, built_in: str | None = None, on: bool | None = None) -> Status:
    """Which is in use and why, with the setting as it is, or as it would be with `on`.

    `built_in` is the GPU that llama.cpp has of itself, if that is known.
    """
    tried = outcomes(model) if model else {}
    failed = next((it.failure for it in tried.values() if it.failure), "")
    if not (allowed() if on is None else on):
        return Status("The processor is used, since the GPU is turned off.")
    if cause := failure():
        return Status("The processor is used, since the GPU has failed before.", cause)
    if built_in and not failed:
        return Status(f"{built_in} is used, since llama.cpp was built for it.")
    if tried and (failed or vulkan_library()):
        return Status(" ".join(f"For {task}, {it.words}" for task, it in tried.items()), failed)
    if vulkan_library():
        return Status("The processor is used until a long job has tried the GPU with the model.")
    if built_in is None:
        return Status("A GPU is used only if llama.cpp was built for it.")
    return Status("The processor is used, since this installation has no part for a GPU.")
