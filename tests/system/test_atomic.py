import errno

import pytest

from steprail.domain.errors import Cancelled, SteprailError
from steprail.system.atomic import replacing, write_text


def disk_full(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def contents(folder):
    return {path.name: path.read_text("utf-8") for path in folder.iterdir()}


@pytest.fixture
def old(tmp_path):
    (tmp_path / "out").write_text("old")
    return tmp_path / "out"


def test_the_old_file_stays_until_the_new_one_is_whole(old):
    with replacing(old) as draft:
        draft.write_text("new")
        assert old.read_text() == "old"
    assert contents(old.parent) == {"out": "new"}


def test_missing_folders_are_made(tmp_path):
    write_text(tmp_path / "a" / "b" / "out", "数\n")
    assert (tmp_path / "a" / "b" / "out").read_bytes() == "数\n".encode()


@pytest.mark.parametrize("failing", ["pathlib.Path.write_text", "os.fsync", "pathlib.Path.replace"])
def test_a_failure_leaves_the_old_file_and_no_draft(old, monkeypatch, failing):
    monkeypatch.setattr(failing, disk_full)
    with pytest.raises(SteprailError, match="out: cannot be written: No space left"):
        write_text(old, "new")
    assert contents(old.parent) == {"out": "old"}


def test_cancelling_half_way_leaves_the_old_file_and_no_draft(old):
    with pytest.raises(Cancelled), replacing(old) as draft:
        draft.write_text("ne")
        raise Cancelled
    assert contents(old.parent) == {"out": "old"}


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(SteprailError, match="not an ordinary file"):
        write_text(tmp_path, "new")
