import subprocess
import sys

import pytest

from steprail.domain.errors import SteprailError
from steprail.system.lock import WriterLock

HOLD = """
import pathlib, sys
from steprail.system.lock import WriterLock
lock = WriterLock(pathlib.Path(sys.argv[1]))
print(flush=True)
input()
"""


def test_a_second_writer_is_refused_under_any_name_until_release(tmp_path):
    project, link = tmp_path / "a.steprail", tmp_path / "link.steprail"
    link.symlink_to(project)
    lock = WriterLock(project)
    for name in (project, link):
        with pytest.raises(SteprailError, match=f"{name.name} is already open"):
            WriterLock(name)
    lock.release()
    WriterLock(project).release()
    assert list(tmp_path.iterdir()) == [link]


def test_a_killed_holder_leaves_the_project_free(tmp_path):
    project = tmp_path / "a.steprail"
    command = [sys.executable, "-c", HOLD, project]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(SteprailError, match="already open"):
            WriterLock(project)
        holder.kill()
    WriterLock(project).release()


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(SteprailError, match="cannot write in its folder"):
        WriterLock(tmp_path / "gone" / "a.steprail")
