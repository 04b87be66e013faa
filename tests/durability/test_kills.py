import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it preloads a Linux library")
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
    done = python("kills.py", "14")
    assert "14 kills and 7 write errors: 0 failed." in done.stdout, done.stdout + done.stderr
    assert done.returncode == 0


def test_a_label_that_is_acknowledged_too_early_is_caught():
    done = python("-c", HASTY)
    assert done.returncode == 1 and "in self.states[acknowledged:]" in done.stdout, done.stderr
