"""The Linux bundle's size, launch and judge, after `make dist`. Exits 1 if a target is missed.

The launch is timed from outside, by watching Xvfb's screen. The judge is compared with this
environment's llama.cpp, which is compiled for this processor.
"""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from steprail.project import Project
from steprail.project.importing.files import import_files
from steprail.project.prelabel import model_choice

DIST = Path(__file__).resolve().parents[2] / "dist"
BUNDLE, NATIVE = [DIST / "steprail" / "steprail"], [sys.executable, "-m", "steprail"]
TRACES, JUDGED, ROUNDS = 10_000, 8, 3
WIDTH, HEIGHT = 1366, 768
STEPS_AREA = np.s_[160:420, 400:640]
missed = []


def report(name, value, target=None, unit=""):
    met = target is None or value <= target
    missed.extend([name] * (not met))
    verdict = "" if target is None else f"  (target {target}: {'met' if met else 'MISSED'})"
    print(f"{name:<56}{value:8.2f} {unit}{verdict}", flush=True)


def build(folder):
    chance = random.Random(0)

    def step():
        a, b = chance.randrange(100), chance.randrange(100)
        return f"The first crate holds {a} pears and the second {b}, so both hold {a + b} pears."

    with (folder / "traces.jsonl").open("w") as file:
        for number in range(TRACES):
            steps = [step() for _ in range(10)]
            print(json.dumps({"problem": f"Count orchard {number}.", "steps": steps}), file=file)
    with Project(folder / "clean.steprail", create=True) as project:
        import_files(project, [folder / "traces.jsonl"])
    return folder / "clean.steprail"


def judging(program, clean, model):
    path = shutil.copy(clean, clean.with_name("work.steprail"))
    command = [*program, "prelabel", path, "--model", model, "--limit", str(JUDGED), "--no-reasons"]
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


@contextmanager
def screen(folder):
    """Yields the display's name, and the green of each pixel where the first steps are."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-noreset"]
    command += ["-nolisten", "tcp", "-fbdir", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            name = f":{server.stdout.readline().strip()}"
            pixels = np.memmap(folder / "Xvfb_screen0", mode="r")[-WIDTH * HEIGHT * 4 :]
            yield name, pixels.reshape(HEIGHT, WIDTH, 4)[:, :, 1][STEPS_AREA]
        finally:
            server.terminate()


@contextmanager
def window(path, display):
    environment = {**os.environ, "DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}
    with subprocess.Popen([*BUNDLE, path, "--annotator", "bench"], env=environment) as app:
        try:
            yield
        finally:
            app.terminate()


def wait_for(seen):
    deadline = time.monotonic() + 60
    while not seen():
        assert time.monotonic() < deadline, "the steps did not appear"
        time.sleep(0.004)


def launches(path):
    """Seconds until the steps' text is on the screen as it is in a window that has settled."""
    with screen(path.parent) as (display, area):
        with window(path, display):
            wait_for(lambda: area.mean() > 128 and (area < 128).sum() > 500)
            time.sleep(3)
            ink = area < 128
        for _ in range(7):
            wait_for(lambda: not area.any())
            start = time.perf_counter()
            with window(path, display):
                wait_for(lambda: area.mean() > 128 and (area[ink] < 128).mean() > 0.9)
                yield time.perf_counter() - start


def main():
    downloads = sorted(DIST.glob("steprail[-_]*"))
    if not downloads:
        sys.exit("There are no installers in dist. Run `make dist` first.")
    if any(Path(find_spec("llama_cpp").origin).parent.glob("lib/*ggml-cpu-*")):
        sys.exit("This environment has the bundle's llama.cpp. Run `make setup-dev` first.")
    for path in downloads:
        report(path.name, path.stat().st_size / 1e6, 110, "MB")
    files = filter(Path.is_file, (DIST / "steprail").rglob("*"))
    report("Installed", sum(path.stat().st_size for path in files) / 1e6, unit="MB")
    model = model_choice.get_starter()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["STEPRAIL_HOME"] = f"{scratch}/home"
        clean = build(Path(scratch))
        rounds = [[judging(it, clean, model) for it in (NATIVE, BUNDLE)] for _ in range(ROUNDS)]
        native, bundle = map(statistics.median, zip(*rounds, strict=True))
        report(f"Pre-labelling {JUDGED * 10} steps, native, median of {ROUNDS}", native, unit="s")
        report("  the bundle", bundle, unit="s")
        report("  the bundle over native", bundle / native, 1.15)
        path = clean.with_name("work.steprail")
        with Project(path) as project:
            project.local.set(model=str(model))
        report("Launch to first step, median of 7", statistics.median(launches(path)), 1.5, "s")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
