"""The served object is a module of the standard library, so its functions are the methods."""

import os
import threading
from contextlib import closing

import pytest

from steprail.domain.errors import SteprailError
from steprail.system.helper_process import HelperDied, HelperProcess


@pytest.fixture
def worker():
    with closing(HelperProcess("helper", "importlib:import_module", "os")) as started:
        yield started


def test_calls_run_in_another_process_and_its_printing_is_no_reply(worker):
    assert worker.call("write", 1, b"noise") == 5
    assert worker.call("getpid") == worker.pid != os.getpid()


def test_an_exception_is_reported_and_the_worker_goes_on(worker, tmp_path):
    with pytest.raises(SteprailError, match="FileNotFoundError"):
        worker.call("listdir", tmp_path / "gone")
    assert worker.call("listdir", tmp_path) == []


def test_a_death_is_reported_with_the_last_message(worker):
    worker.call("write", 2, b"first\nout of luck\n")
    with pytest.raises(HelperDied, match=r"helper stopped: exit status 3\..*: out of luck$"):
        worker.call("_exit", 3)


def test_a_helper_leaves_descriptor_0_unread():
    """On Windows, NumPy would wait for that read to end before it loaded."""
    with closing(HelperProcess("reader", "io:FileIO", 0, "r", False)) as worker:
        assert worker.call("read") == b""


def test_a_call_ends_however_early_its_helper_is_interrupted():
    """A console that is being made for the helper may outlive it, with its pipe."""
    for milliseconds in range(0, 120, 2):
        with closing(HelperProcess("helper", "threading:Event")) as helper:
            threading.Timer(milliseconds / 1000, helper.interrupt).start()
            with pytest.raises(HelperDied):
                helper.call("wait")
