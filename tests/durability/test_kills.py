import subprocess
import sys
from pathlib import Path

import pytest

from systems import WINDOWS, only_on_linux

pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="it preloads a Linux library")
HERE = Path(__file__).parent

# A saver that says "saved" before it has committed.
HASTY = """
import sys, jobs, kills
jobs.JOBS = (jobs.Labelling,)
flush = jobs.Saver.flush
jobs.Saver.flush = lambda saver: sys._getframe(1).f_locals["done"] < 40 or flush(saver)
sys.exit(kills.main(["6"]))
"""


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], cwd=HERE, capture_output=True, text=True)


def test_kills_and_write_errors_lose_nothing():
    kills, errors = (7, 0) if WINDOWS else (14, 7)
    done = python("kills.py", str(kills))
    summary = f"{kills} kills and {errors} write errors: 0 failed."
    assert summary in done.stdout, done.stdout + done.stderr
    assert done.returncode == 0


@only_on_linux("only a forked process inherits the spoilt saver")
def test_a_label_that_is_acknowledged_too_early_is_caught():
    done = python("-c", HASTY)
    assert done.returncode == 1 and "in self.states[acknowledged:]" in done.stdout, done.stderr
