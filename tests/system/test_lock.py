import subprocess
import sys

import pytest

from steprail.domain.errors import SteprailError
from steprail.system.lock import WriterLock
from systems import needs_symlinks

HOLD = """
import pathlib, sys
from steprail.system.lock import WriterLock
lock = WriterLock(pathlib.Path(sys.argv[1]))
print(flush=True)
input()
"""


def test_a_second_writer_is_refused_until_release(tmp_path):
    lock = WriterLock(tmp_path / "a.steprail")
    with pytest.raises(SteprailError, match="already open"):
        WriterLock(tmp_path / "a.steprail")
    lock.release()
    WriterLock(tmp_path / "a.steprail").release()
    assert not list(tmp_path.iterdir())


@needs_symlinks
def test_a_second_writer_is_refused_under_another_name(tmp_path):
    project, link = tmp_path / "a.steprail", tmp_path / "link.steprail"
    link.symlink_to(project)
    lock = WriterLock(project)
    with pytest.raises(SteprailError, match=f"{link.name} is already open"):
        WriterLock(link)
    lock.release()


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
