"""The window's speed and memory: `python tests/bench/window.py [FOLDER]`.

It runs the real window under Xvfb on 100,000 traces, with the starter model and the sync working
in the background. FOLDER keeps the project between runs. Exits 1 if a target is missed.

Keys come every 0.1 s and traces turn every 0.7 s, by when the next is prepared. A key's time covers
the steps, the rail and the status bar; the side pane and the queue's row follow 20 ms later. Launch
is timed before the model and the sync start. Memory is the window's process alone.
"""

import json
import os
import random
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from files import DATA, write_traces

TRACES, LONG, HUGE = 100_000, 40, 20
# The program's own start, told to end at its first painted step. It calls gc.freeze just before
# its event loop, which is a place to listen from that changes nothing about its imports.
LAUNCH = """
import gc, os
def listen():
    from PySide6.QtWidgets import QApplication
    (window,) = (it for it in QApplication.topLevelWidgets() if hasattr(it, "opened"))
    steps = window.workspace.steps
    steps.painted.connect(lambda: os._exit(not list(steps.in_view())))
gc.freeze = listen
from steprail.__main__ import main
main()
"""
QUESTIONS = [
    {"name": "needed", "choices": ["yes", "no"], "required": True},
    {"name": "clarity", "scale": [1, 5], "required": True},
    {"name": "faults", "choices": ["vague", "long", "repeats"], "several": True},
]
SCREEN = ["xvfb-run", "-a", "-s", "-screen 0 1366x768x24", "env", "QT_QPA_PLATFORM=xcb"]
missed = []


def report(name, value, target=None, unit="ms"):
    verdict = (
        "" if target is None else f"  (target {target}: {'met' if value <= target else 'MISSED'})"
    )
    missed.extend([name] * verdict.endswith("MISSED)"))
    print(f"{name:<64}{value:8.1f} {unit}{verdict}", flush=True)


def measure_on_a_screen(measure):
    """Runs the calling script again under Xvfb, and there `measure` with a scratch folder."""
    if sys.argv[1:] != ["--inside"]:
        return subprocess.run([*SCREEN, sys.executable, sys.argv[0], "--inside"]).returncode
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["STEPRAIL_HOME"] = scratch
        measure(Path(scratch))
    return bool(missed)


def p95(values):
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def build(folder):
    """Traces 1-40 have 200 steps and 41-60 have 2,000, all real steps that hold math."""
    from steprail.project import Project
    from steprail.project.importing.files import import_files

    files = sorted(DATA.glob("processbench-*.json"))
    records = [record for file in files for record in json.loads(file.read_bytes())]
    steps = [step for record in records for step in record["steps"] if "\\" in step]
    chance = random.Random(0)
    long = [
        {
            "id": f"long-{n}",
            "problem": records[-n]["problem"],
            "steps": chance.choices(steps, k=size),
        }
        for n, size in enumerate([200] * LONG + [2000] * HUGE, 1)
    ]
    (folder / "long.json").write_text(json.dumps(long))
    write_traces(folder / "many.jsonl", TRACES - len(long))
    with Project(folder / "clean.steprail", create=True) as project:
        import_files(project, [folder / "long.json", folder / "many.jsonl"])


class Bench:
    def __init__(self, path):
        from PySide6.QtWidgets import QApplication

        from steprail.ui.app import tune_interpreter
        from steprail.ui.main_window import MainWindow

        self.app = QApplication([])
        self.window = MainWindow("bench")
        self.window.open(path)
        self.window.show()
        tune_interpreter()
        self.workspace, self.state = self.window.workspace, self.window.state
        self.paints, self.sound_disk = 0, True
        self.workspace.steps.painted.connect(self.count_paint)

    def count_paint(self):
        self.paints += 1

    def wait(self, seconds):
        from PySide6.QtCore import QEventLoop, QTimer

        loop = QEventLoop()
        QTimer.singleShot(int(seconds * 1000), loop.quit)
        loop.exec()

    def timed(self, act):
        """Milliseconds until the steps are painted and, on a sound disk, committed."""
        from PySide6.QtCore import QEventLoop

        before, start = self.paints, time.perf_counter()
        act()
        while (
            self.paints == before
            or self.state.reading.waiting
            or (self.sound_disk and self.state.saver.pending)
        ):
            self.app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        return (time.perf_counter() - start) * 1000

    def key(self, key):
        from PySide6.QtTest import QTest

        return self.timed(lambda: QTest.keyClick(self.workspace.steps, key))

    def labelling(self, number, count):
        self.state.go(number)
        times = []
        for n in range(count):
            self.wait(0.1)
            times.append(self.key("1123"[n % 4]))
        return times

    def answering(self, number, count):
        """A label, a choice, a point of a scale and one of several, for each step."""
        self.workspace.change("", lambda _: self.state.project.configure({"questions": QUESTIONS}))
        self.state.go(number)
        self.wait(6)
        times = []
        for key in "1240" * count:
            self.wait(0.1)
            times.append(self.key(key))
        assert sum(len(it.answers) for it in self.state.sheet.work.notes.values()) == 3 * count
        self.workspace.change("", lambda _: self.state.project.configure({"questions": []}))
        return times

    def screenfuls(self, number, count):
        """Each `0` labels what is on screen, and lays out the next screenful."""
        self.state.go(number)
        times = []
        for _ in range(count):
            self.wait(0.3)
            before = self.state.index
            times.append(self.key("0"))
            if self.state.index == before:  # It has stopped at a false claim.
                self.key("3")
        return times

    def turning(self, first, count):
        self.state.go(first)
        times, typeset = [], 0
        for _ in range(count):
            self.wait(0.7)
            times.append(self.key("]"))
            steps = self.workspace.steps
            typeset += not any(steps.card(i).document.waiting for i, _ in steps.in_view())
        return times, 100 * typeset / count

    def search(self, query):
        from PySide6.QtCore import Qt
        from PySide6.QtTest import QTest

        box = self.workspace.queue.search
        self.wait(0.3)
        box.setText(query)
        start = time.perf_counter()
        QTest.keyClick(box, Qt.Key.Key_Return)
        self.workspace.queue.repaint()
        return (time.perf_counter() - start) * 1000

    def troubled(self, trouble):
        """Five labels and then the next trace, with a key every 0.15 s."""
        self.sound_disk = False
        self.state.go(1)
        self.wait(6)
        with closing(sqlite3.connect(self.state.project.path, isolation_level=None)) as reader:
            if trouble == "held":
                reader.execute("BEGIN")
                reader.execute("SELECT * FROM traces LIMIT 1").fetchall()
            keys, turns = [], []
            for _ in range(LONG - 1):
                for key in "11231]":
                    self.wait(0.15)
                    (turns if key == "]" else keys).append(self.key(key))
        words = "the file held by a reader" if trouble == "held" else "each fsync 150 ms slow"
        report(f"Key to painted with {words}, p95", p95(keys), 16)
        report(f"Next 200-step trace with {words}, p95", p95(turns), 50)
        self.workspace.sync.folder = ""  # The first sync of 100,000 traces is not waited for.
        self.workspace.sync.interrupt()
        assert self.state.saver.flush() and self.window.close()

    def measure(self):
        self.wait(6)
        assert self.workspace.model.status.running and self.workspace.sync.folder
        times = self.labelling(1, 300)
        report("Key to painted and committed, median", statistics.median(times))
        report("Key to painted and committed, p95", p95(times), 16)
        report("  the same in a 2,000-step trace, p95", p95(self.labelling(LONG + 1, 100)))
        times = self.screenfuls(LONG + 2, 40)
        report("A screenful labelled with 0 in a 2,000-step trace, p95", p95(times), 50)
        for size, first, count, target in ((200, 3, 30, 50), (2000, LONG + 1, HUGE - 1, 100)):
            times, typeset = self.turning(first, count)
            report(f"Next {size}-step trace, p95", p95(times), target)
            report("  of those, shown with all their math typeset", typeset, unit="%")
        jumps = []
        for number in random.Random(1).sample(range(3, LONG), 20):
            self.wait(0.3)
            jumps.append(self.timed(lambda number=number: self.state.go(number, 100)))
        report("A jump to an unprepared place in a 200-step trace, p95", p95(jumps))
        queries = (
            "the",
            "triangle",
            "prime number",
            '"greatest common divisor"',
            "tri",
            "copy 4711",
        )
        report("Search, slowest of six queries", max(map(self.search, queries)), 100)
        report("Filter by a field of meta", self.search("generator=Qwen2.5-7B-Instruct"))
        self.search("")
        self.state.go(LONG + HUGE)
        for paged in range(1, 2001):
            self.key("]")
            self.wait(0.004)
            if paged in (250, 500, 1000, 2000):
                pages = int(Path("/proc/self/statm").read_text().split()[1])
                megabytes = pages * os.sysconf("SC_PAGE_SIZE") / 1e6
                report(f"Memory after {paged:,} traces", megabytes, 250, "MB")
        report("Key with three questions a step, p95", p95(self.answering(LONG, 75)), 16)
        while not self.workspace.sync.current:
            self.wait(0.5)
        self.key("1")
        start = time.perf_counter()
        assert self.window.close()
        report("Closing after one new label, with its sync", time.perf_counter() - start, 2, "s")


def run(folder):
    from steprail.project import Project
    from steprail.project.prelabel import model_choice

    model = model_choice.get_starter()
    os.environ["STEPRAIL_HOME"] = str(folder / "home")
    shutil.rmtree(folder / "home", ignore_errors=True)
    if not (folder / "clean.steprail").exists():
        subprocess.run([sys.executable, __file__, "--build", folder], check=True)
    path = shutil.copy(folder / "clean.steprail", folder / "bench.steprail")
    (folder / "sync").mkdir(exist_ok=True)
    os.sync()
    with Project(path) as project:
        project.local.set(model=str(model), sync_folder=str(folder / "sync"))
    launches = []
    for _ in range(7):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", LAUNCH, path, "--annotator", "bench"], check=True)
        launches.append((time.perf_counter() - start) * 1000)
    report("Launch to first step, median of 7", statistics.median(launches), 600)
    shim, source = folder / "slow_disk.so", Path(__file__).with_name("slow_disk.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", shim, source], check=True)
    for trouble, preload in (("slow", {"LD_PRELOAD": str(shim)}), ("held", {})):
        command = [sys.executable, __file__, "--troubled", trouble, path]
        if subprocess.run(command, env=os.environ | preload).returncode:
            missed.append(trouble)
        shutil.rmtree(folder / "home" / "snapshots", ignore_errors=True)
        shutil.copy(folder / "clean.steprail", path)
    os.sync()
    Bench(path).measure()


def main(arguments):
    if not DATA.is_dir():
        print("window: skipped, since there is no shared data beside the checkout.")
    elif arguments[:1] == ["--build"]:
        build(Path(arguments[1]))
    elif arguments[:1] == ["--troubled"]:
        Bench(Path(arguments[2])).troubled(arguments[1])
    elif arguments[:1] != ["--inside"]:
        return subprocess.run(
            [*SCREEN, sys.executable, __file__, "--inside", *arguments]
        ).returncode
    else:
        with tempfile.TemporaryDirectory() as scratch:
            run(Path(arguments[1] if arguments[1:] else scratch))
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
