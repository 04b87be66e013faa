"""A real, small disk that fills, turns read-only or goes away: a tmpfs in a private namespace."""

import subprocess
import sys
from pathlib import Path

import pytest

from making import make_project, stored_labels
from systems import only_on_linux

pytestmark = only_on_linux("only Linux has private mounts")

SESSION = """
import os, shutil, subprocess, sys
from contextlib import suppress
from pathlib import Path
from steprail.domain import label_actions
from steprail.domain.labels import Reward
from steprail.project import Project
from steprail.project.recovery import restoring
from steprail.project.labelling.labeller import Labeller, UndoEntry
from steprail.project.labelling.saver import Saver

def shell(command):
    subprocess.run(command, shell=True, check=True)

def press(index):
    events = label_actions.mark(labeller.sheet(1), index, Reward.INCORRECT, project.settings)
    labeller.do(UndoEntry("label", 1, index, events))
    return saver.flush()

os.mkdir("disk"), os.mkdir("stick")
shell("mount -t tmpfs -o size=1m none disk && cp work.steprail disk && mount --bind disk stick")
project = Project("stick/work.steprail", write=True)
saver = Saver(project, lambda: None)
labeller = Labeller(project, "ann", saver)
assert press(0)
shell(sys.argv[1])
assert not press(1) and not press(2)
print(saver.error)
if sys.argv[2]:
    shell(sys.argv[2])
    assert saver.flush(), saver.error
    shutil.copy("stick/work.steprail", "out.steprail")
else:
    restoring.save_elsewhere(project, saver, Path("out.steprail"))
project.close()
"""
FILL = "cat /dev/zero > disk/filler || true"


@pytest.fixture
def in_namespace(tmp_path):
    def run(*command):
        command = ["unshare", "--map-root-user", "--mount", *command]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)

    make_project(tmp_path)
    if run("mount", "-t", "tmpfs", "none", tmp_path).returncode:
        pytest.skip("this system allows no private mounts")
    return run


@pytest.mark.parametrize(
    ("trouble", "mending", "words"),
    [
        (FILL, "rm disk/filler", "the disk is full"),
        (FILL, "", "the disk is full"),
        ("umount --lazy stick", "mount --bind disk stick", "pulled drive"),
        ("umount --lazy stick", "", "pulled drive"),
    ],
)
def test_labels_wait_for_the_disk_or_go_elsewhere(tmp_path, in_namespace, trouble, mending, words):
    done = in_namespace(sys.executable, "-c", SESSION, trouble, mending)
    assert done.returncode == 0 and words in done.stdout, done.stderr
    assert stored_labels(tmp_path / "out.steprail", 1) == [(-1, "typed")] * 3


def test_a_project_on_a_read_only_disk_is_read_but_not_written(tmp_path, in_namespace):
    steprail = Path(sys.executable).with_name("steprail")
    done = in_namespace(
        "sh",
        "-c",
        "mkdir cd && mount -t tmpfs none cd && cp work.steprail cd && mount -o remount,ro cd && "
        f"'{steprail}' status cd/work.steprail && '{steprail}' config cd/work.steprail seed=1",
    )
    assert "3 traces" in done.stdout and done.returncode == 1
    assert "work.steprail: cannot write in its folder: Read-only file system." in done.stderr
