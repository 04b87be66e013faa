"""Kills and write errors in the middle of real work: `python tests/durability/kills.py N [SEED]`.

N processes die of SIGKILL: half after a random time, half at a random one of the system calls that
change a file. A further N/2 meet a write error, a failed drive or a full disk there. Each is forked
from this process, so it costs little more than its job. That needs Linux and a C compiler.

On Windows each is started afresh, and TerminateProcess ends all N after a random time.
"""

import ctypes
import os
import pickle
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import chdir, suppress
from importlib import import_module
from itertools import cycle
from pathlib import Path

import jobs

from steprail.domain.errors import SteprailError

HERE = Path(__file__).resolve().parent
FAULTS = {"kill in a call": 1, "write error": 2, "failed drive": 3, "full disk": 4}
"""As `faults.c` numbers them."""
KILLS = ("kill at a time", "kill in a call")
DONE, REFUSED, MISSED, KILLED = 0, 3, 4, -9
FORKS = sys.platform != "win32"
ONLY_UNTIL_NEXT_TIME = ("*.part", "*.lock", "*-journal")


class Trials:
    def __init__(self, job, folder):
        self.job, self.name, self.modules = job, type(job).__name__, []
        self.prepared, self.folder = folder / self.name, folder / "trial"
        self.prepared.mkdir()
        with chdir(self.prepared):
            job.prepare()
        self.reset()
        with chdir(self.folder):  # Here first, so that no fork has anything left to import.
            job.run(lambda _: None, lambda: None)
        with chdir(self.prepared):
            job.study(self.folder)
        if not FORKS:
            self.modules = self.run_undisturbed()["modules"].split(",")
        self.calls = int(self.run_undisturbed().get("calls", 0))
        self.seconds = time.perf_counter() - self.began
        assert self.calls or not FORKS

    def run_undisturbed(self):
        self.reset()
        with chdir(self.folder):
            status, _, said = self.launch()
        assert status == DONE
        return said

    def reset(self):
        self.job.again = False
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self.prepared, self.folder)

    def launch(self, fault=0, call=0, kill_after=None):
        """Returns the exit status, the last acknowledgement and all else that the process said."""
        status, lines = self.fork(fault, call, kill_after) if FORKS else self.spawn(kill_after)
        said = dict(line.split() for line in lines)
        return status, int(said.get("saved", 0)), said

    def spawn(self, kill_after):
        """The clock starts once the process has imported what the job needs."""
        command = [sys.executable, "-c", "import kills; kills.spawned()"]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(HERE), *sys.path])}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, env=environment, **pipes) as child:
            with child.stdin:
                pickle.dump((self.job, self.modules), child.stdin)
            assert child.stdout.readline() == b"ready\n"
            self.began = time.perf_counter()
            if kill_after is not None:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(kill_after)
                child.kill()
            lines = child.stdout.read().decode().splitlines()
        # TerminateProcess gives the status 1, so a failure of the job's own has another.
        return KILLED if child.returncode == 1 else child.returncode, lines

    def fork(self, fault, call, kill_after):
        self.began = time.perf_counter()
        reading, writing = os.pipe()
        if not (pid := os.fork()):
            try:
                os._exit(self.child(writing, fault, call))
            except BaseException:
                traceback.print_exc()
                os._exit(1)
        os.close(writing)
        if kill_after is not None:
            time.sleep(kill_after)
            os.kill(pid, signal.SIGKILL)
        with os.fdopen(reading) as pipe:
            lines = list(pipe)
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), lines

    def child(self, pipe, fault, call):
        shim = ctypes.CDLL(None)
        signal.alarm(300)  # A hang is a failure too.
        shim.arm(fault, ctypes.c_long(call))

        def mend():
            if fault > FAULTS["kill in a call"]:
                shim.arm(0, ctypes.c_long(0))

        try:
            self.job.run(lambda count: os.write(pipe, b"saved %d\n" % count), mend)
        except SteprailError:
            return REFUSED if ctypes.c_long.in_dll(shim, "struck").value else 1
        os.write(pipe, b"calls %d\n" % ctypes.c_long.in_dll(shim, "calls").value)
        return MISSED if fault and not ctypes.c_long.in_dll(shim, "struck").value else DONE

    def attempt(self, kind, chance):
        """What the files were found to be, or None if the job ended before the fault came."""
        self.reset()
        with chdir(self.folder):
            if kind in FAULTS:
                status, acknowledged, _ = self.launch(FAULTS[kind], chance.randint(1, self.calls))
            else:
                status, acknowledged, _ = self.launch(kill_after=chance.random() * self.seconds)
            if status == (MISSED if kind in FAULTS else DONE):
                return None
            assert status in ((KILLED,) if kind in KILLS else (DONE, REFUSED)), status
            mid_commit = any(Path().glob("*-journal"))
            if kind in KILLS:
                self.job.inspect_after_a_kill(acknowledged)
            found = self.job.inspect(acknowledged)
            assert all(jobs.content(it)["traces"] for it in Path().rglob("*.snapshot"))
            # Nothing that was left stands in the way, and the next run clears it all up.
            self.job.again = True
            acknowledged = []
            self.job.run(acknowledged.append, lambda: None)
            assert self.job.inspect(acknowledged[-1]) == "done"
            left = [it for pattern in ONLY_UNTIL_NEXT_TIME for it in Path().rglob(pattern)]
            assert not [it for it in left if it.parts[0] != "home"], left
        return "mid-commit" if mid_commit else found


def spawned():
    job, modules = pickle.load(sys.stdin.buffer)
    for name in modules:
        import_module(name)
    pipe = sys.stdout.fileno()
    os.write(pipe, b"ready\n")
    try:
        job.run(lambda count: os.write(pipe, b"saved %d\n" % count), lambda: None)
    except BaseException:
        traceback.print_exc()
        os._exit(2)
    if not modules:
        own = (name for name in sys.modules if name.startswith("steprail."))
        os.write(pipe, f"modules {','.join(own)}\n".encode())
    os._exit(DONE)


def run(kills, seed, folder):
    os.environ["STEPRAIL_HOME"] = "home"  # In each trial's own folder.
    prepared = {job: Trials(job(), folder) for job in dict.fromkeys(jobs.JOBS)}
    errors = kills // 2 if FORKS else 0
    kinds = [KILLS[n % 2 if FORKS else 0] for n in range(kills)]
    kinds += [list(FAULTS)[1 + n % 3] for n in range(errors)]
    tally, failures = Counter(), 0
    for n, (kind, job) in enumerate(zip(kinds, cycle(jobs.JOBS))):
        trials, chance, found = prepared[job], random.Random(f"{seed} {n}"), None
        try:
            while not found:
                found = trials.attempt(kind, chance)
        except Exception:
            print(f"Trial {n}, {kind} in {trials.name}:\n{traceback.format_exc()}", flush=True)
            found, failures = "FAILED", failures + 1
        tally[trials.name, "kills" if kind in KILLS else "errors", found] += 1
    columns = ("undone", "mid-commit", "partly", "done", "FAILED")
    print(" " * 20, *(f"{it:>10}" for it in columns))
    for row in sorted({it[:2] for it in tally}, key=lambda it: (it[1] == "errors", it)):
        print(f"{' '.join(row):<20}", *(f"{tally[*row, it]:>10}" for it in columns))
    print(f"{kills} kills and {errors} write errors: {failures} failed.")
    return bool(failures)


def main(arguments):
    kills, seed = int(arguments[0]), int(arguments[1]) if arguments[1:] else 0
    with tempfile.TemporaryDirectory() as folder:
        if not FORKS or hasattr(ctypes.CDLL(None), "struck"):
            return run(kills, seed, Path(folder))
        shim = Path(folder, "faults.so")
        source = HERE / "faults.c"
        subprocess.run(["cc", "-shared", "-fPIC", "-O", "-o", shim, source], check=True)
        environment = {"LD_PRELOAD": str(shim), "OPENBLAS_NUM_THREADS": "1", "TMPDIR": folder}
        again = [sys.executable, *sys.orig_argv[1:]]
        return subprocess.run(again, env=os.environ | environment).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
