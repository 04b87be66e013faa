import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from steprail.system.preferences import Preferences


def test_two_windows_keep_each_others_changes():
    first, second = Preferences(), Preferences()
    first.set(name="Ada")
    second.set(theme="dark")
    assert (first.get("theme", ""), second.get("name", "")) == ("dark", "Ada")


@pytest.mark.parametrize("damage", ["{", "[]", '{"user": 1}', '{"user": {"name": 1}}'])
def test_a_damaged_file_gives_the_default(steprail_home, damage):
    (steprail_home / "preferences.json").write_text(damage)
    assert Preferences().get("name", "nobody") == "nobody"


def test_threads_and_processes_lose_none_of_each_others_changes():
    def write(name):
        for n in range(25):
            Preferences().set(**{f"{name} {n}": n})

    code = (
        "from steprail.system.preferences import Preferences\n"
        "for n in range(25): Preferences().set(**{f'process {n}': n})"
    )
    with subprocess.Popen([sys.executable, "-c", code]) as other, ThreadPoolExecutor() as pool:
        while "process 0" not in Preferences().all() and other.poll() is None:
            time.sleep(0.002)
        list(pool.map(write, "abc"))
    assert len(Preferences().all()) == 100
