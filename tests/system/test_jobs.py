import queue
import threading
import time

import pytest

from steprail.domain.errors import Cancelled, SteprailError
from steprail.system import support_log
from steprail.system.helper_process import HelperProcess
from steprail.system.jobs import Claim, Errand, Job, Runner

WAIT = 60


class Scripted(Job):
    retry_seconds = 0

    def __init__(self, runner, *steps):
        self.heard = queue.SimpleQueue()
        super().__init__(runner, self.heard.put)
        self.steps = list(steps)
        self.start()

    def open_helper(self):
        return HelperProcess("helper", "builtins:dict")

    def step(self):
        if self.steps:
            self.steps.pop(0)(self)
            return 0


def test_a_bug_is_logged_once_without_its_words_and_the_job_goes_on():
    def bug(_):
        raise KeyError("a patient's name")

    job = Scripted(Runner(), bug, bug, lambda _: None)
    heard = [job.heard.get(timeout=WAIT) for _ in range(3)]
    job.stop()
    assert ["KeyError" in it for it in heard] == [True, True, False] and heard[2] == ""
    assert support_log.recent().count("KeyError") == 1
    assert "patient" not in support_log.recent() + heard[0]


def test_a_helper_that_died_is_started_again():
    pids = []

    def note(job):
        job.call("clear")
        pids.append(job.tool.pid)

    def kill(job):
        job.tool.interrupt()
        job.call("clear")

    job = Scripted(Runner(), note, kill, note)
    assert "stopped: " in job.heard.get(timeout=WAIT)
    assert job.heard.get(timeout=WAIT) == ""
    job.stop()
    assert len(set(pids)) == 2


def test_a_bug_in_a_helper_reaches_the_support_log():
    job = Scripted(Runner(), lambda job: job.call("pop", "a patient's name"))
    job.heard.get(timeout=WAIT)
    job.stop()
    assert "KeyError" in support_log.recent() and "patient" not in support_log.recent()


def test_what_a_stopped_job_told_is_dropped():
    posted, heard = queue.SimpleQueue(), []
    job = Scripted(Runner(posted.put), lambda job: [job.tell(heard.append, n) for n in (1, 2)])
    posted.get(timeout=WAIT)()
    late = posted.get(timeout=WAIT)
    job.stop()
    late()
    assert heard == [1]


class Model:
    """It notes when it is open."""

    def __init__(self, name, log):
        self.name, self.log = name, log
        log.put(f"open {name}")

    def interrupt(self):
        pass

    def close(self):
        self.log.put(f"close {self.name}")


class ModelUser(Job):
    def __init__(self, runner, name, claim, log):
        super().__init__(runner, log.put)
        self.name, self.claim, self.log = name, claim, log
        self.start()

    def step(self):
        self.hold(Model(self.name, self.log))
        self.rest(WAIT)


def test_one_job_at_a_time_has_the_model_and_the_most_urgent_first():
    runner, log = Runner(), queue.SimpleQueue()

    def then(*lines):
        assert tuple(log.get(timeout=WAIT) for _ in lines) == lines

    judge = ModelUser(runner, "judge", Claim.WHEN_FREE, log)
    then("open judge")
    rollouts = ModelUser(runner, "rollouts", Claim.STARTED_BY_HAND, log)
    then("close judge", "open rollouts")
    judge.want_model(Claim.AWAITED)
    then("close rollouts", "open judge")
    judge.want_model(Claim.WHEN_FREE)
    then("close judge", "open rollouts")
    rollouts.stop()
    then("close rollouts", "open judge")
    runner.stop()
    then("close judge")
    assert log.empty()


def test_an_errand_gives_its_result_or_its_error_and_can_be_cancelled_in_a_helper():
    def refuse(_):
        raise SteprailError("No.")

    done, refused = Errand(lambda tell: tell(0.5, "half") or 7), Errand(refuse)
    assert done.join(WAIT) and (done.result(), done.progress) == (7, (0.5, "half"))
    with pytest.raises(SteprailError, match="No"):
        refused.join(WAIT) and refused.result()
    asleep = Errand(lambda it: it.hold(HelperProcess("sleeper", "time:sleep", 600)).call("none"))
    while not asleep.tool:
        time.sleep(0.01)
    asleep.stop()
    with pytest.raises(Cancelled):
        asleep.result()
    assert not [it for it in threading.enumerate() if it.name == "Errand"]
