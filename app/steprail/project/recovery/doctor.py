"""Looking over the installation, the computer, a model and a project.

Qt and llama.cpp are tried in helper processes, since a broken one aborts whatever loads it.
"""

import platform
import shutil
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from importlib import metadata
from pathlib import Path
from typing import Literal, NamedTuple

from steprail import __version__
from steprail.assist.llama import specimen
from steprail.domain.errors import SteprailError
from steprail.domain.settings import Settings
from steprail.domain.words import counted
from steprail.project.prelabel import gpu, model_choice
from steprail.project.project import OnProgress, Project, quiet
from steprail.project.recovery import putting_back, snapshots
from steprail.store.file.database import Database
from steprail.system import cpu, policy, support_log
from steprail.system.atomic import scratch_folder, write_text
from steprail.system.cores import model_threads
from steprail.system.helper_process import HelperProcess
from steprail.system.paths import has_display, home

_LIBRARIES = ("SQLAlchemy", "alembic", "numpy", "ziamath", "llama_cpp_python")
_LOW_BYTES = 500 << 20


class Finding(NamedTuple):
    topic: str
    state: Literal["ok", "note", "broken"]
    words: str
    """These go into the report for support, so they never quote the user's files or paths."""
    detail: str = ""

    @property
    def text(self) -> str:
        return f"{self.words} {self.detail}".strip()


def examine(
    project: Project | Path | None = None,
    model: Path | None = None,
    on_progress: OnProgress = quiet,
) -> list[Finding]:
    checks: dict[str, Callable[[], Finding]] = {
        "Steprail": _versions,
        "Computer": _computer,
        "Window": _qt,
        "Data folder": _data_folder,
        "Policy": _policy,
        "llama.cpp": _llama,
        "Model": lambda: _model(model or _usual_model(project)),
        "GPU": lambda: _gpu(model or _usual_model(project)),
    }
    if project:
        checks["Project"] = lambda: _project(project)
    findings = []
    for done, (topic, check) in enumerate(checks.items()):
        on_progress(done / len(checks), topic)
        try:
            findings.append(check()._replace(topic=topic))
        except (SteprailError, OSError) as error:
            support_log.record(error)
            findings.append(Finding(topic, "broken", "The check failed.", str(error)))
    return findings


def as_text(findings: Sequence[Finding]) -> str:
    return "\n".join(f"{it.state:<7} {it.topic:<12} {it.text}" for it in findings)


def write_report(target: Path, findings: Sequence[Finding]) -> None:
    if target.exists() and target.suffix not in (".txt", ".log"):
        raise SteprailError(f"{target} exists already. Only a .txt or .log file is replaced.")
    public = as_text([it._replace(detail="") for it in findings])
    write_text(target, f"{public}\n\nErrors, oldest first:\n\n{support_log.recent() or 'None.'}\n")


def _ok(words: str, detail: str = "") -> Finding:
    return Finding("", "ok", words, detail)


def _note(words: str, detail: str = "") -> Finding:
    return Finding("", "note", words, detail)


def _versions() -> Finding:
    found = [f"Python {platform.python_version()}", f"SQLite {sqlite3.sqlite_version}"]
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):  # A bundle keeps few such records.
            found.append(f"{name} {metadata.version(name)}")
    with scratch_folder() as folder:
        Database(folder / "trial", write=True, create=True).close()
    kind = "bundle" if getattr(sys, "frozen", False) else "from source"
    return _ok(f"{__version__} ({kind}), with {', '.join(found)}.")


def _computer() -> Finding:
    features = " ".join(sorted(cpu.features())) or "no vector instructions"
    system = f"{platform.system()} {platform.release()} on {platform.machine()}"
    return _ok(f"{system}, {counted(model_threads(), 'core')} for a model, with {features}.")


def _qt() -> Finding:
    try:
        with closing(HelperProcess("trial of Qt", "steprail.ui.doctor_probe:Probe")) as worker:
            version = worker.call("run")
    except SteprailError as error:
        if has_display():
            raise
        return _note("There is no display, and Qt could not use one.", str(error))
    words = f"Qt {version} loads and draws text."
    return _ok(words) if has_display() else _note(f"{words} There is no display; commands work.")


def _data_folder() -> Finding:
    home().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=home()):
        free = shutil.disk_usage(home()).free
    words = f"Writable, with {free / 2**30:,.1f} GB free."
    if free < _LOW_BYTES:
        return _note(f"{words} That may be too little for snapshots.", f"It is {home()}")
    return _ok(words, f"It is {home()}")


def _policy() -> Finding:
    files = {it: path for it in policy.FEATURES if (path := policy.forbidden_by(it))}
    for path in files.values():
        policy.read(path)
    if not files:
        return _ok("Nothing is turned off.")
    where = ", ".join(sorted(set(map(str, files.values()))))
    return _ok(f"Turned off: {' and '.join(files)}.", f"See {where}")


def _llama() -> Finding:
    if obstacle := cpu.why_no_model():
        return _note(obstacle)
    with closing(
        HelperProcess("trial of llama.cpp", "steprail.assist.llama.backends:description")
    ) as worker:
        flags = worker.call("decode").rpartition(":")[2].split("|")
    used = [flag.split()[0] for flag in flags if flag.strip().endswith("= 1")]
    return _ok(f"Loads, and uses {' '.join(used) or 'no special instructions'}.")


def _usual_model(project: Project | Path | None) -> Path | None:
    if isinstance(project, Project):
        return model_choice.chosen_model(project)
    if project:
        with suppress(SteprailError), Project(project) as opened:
            return model_choice.chosen_model(opened)
    return model_choice.model_at_hand()


def _model(model: Path | None) -> Finding:
    if not model:
        return _note("None is chosen. Labelling works without one.")
    if cpu.why_no_model():
        return _note("Not tried, since no model can run here.")
    trace, cut = specimen.TRACE, specimen.TRACE.steps
    began = time.perf_counter()
    judge = model_choice.open_judge(model, Settings(), background=False, context=1024)
    with closing(judge):
        judge.load()
        loaded = time.perf_counter()
        for index in range(len(cut)):
            judge.verdict(trace, cut, index)
        seconds = (time.perf_counter() - loaded) / len(cut)
    size = f"{model.stat().st_size / 2**20:,.0f} MB"
    words = f"{size}; loads in {loaded - began:.1f} s and judges a short step in {seconds:.2f} s."
    return _ok(words, f"It is {model}")


def _gpu(model: Path | None) -> Finding:
    found = gpu.status(model)
    if found.failure:
        return _note(f"{found.words} {gpu.TRY_AGAIN}", found.failure)
    return _ok(found.words)


def _project(project: Project | Path) -> Finding:
    if isinstance(project, Path):
        with Project(project) as opened:
            return _project(opened)
    project.db.verify(every_row=True)
    status, kept = project.status(), snapshots.snapshots_of(project.path)
    words = (
        f"Every page and row is sound: {counted(status['traces'], 'trace')}, "
        f"{counted(status['labeled_steps'], 'labelled step')}. "
        f"This computer has {counted(len(kept), 'snapshot')} of it."
    )
    waiting = putting_back.waiting_here(project)
    if lacking := len(waiting.saved) + waiting.homeless:
        words = f"It is an older copy, without {counted(lacking, 'change')} saved in it here."
        cure = "Open it to put them back." if waiting.saved else "`steprail restore` has them."
        return Finding("", "broken", f"{words} {cure}")
    if waiting.unsaved:
        return _note(f"{words} Some labels wait here to be saved to it: open it in the window.")
    return _ok(words)
