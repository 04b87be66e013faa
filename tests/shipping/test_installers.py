import re
import subprocess
import tarfile
from pathlib import Path

import pytest
from PySide6.QtGui import QImageReader

import contents
import icons


def test_the_deb_has_the_program_and_the_file_type_and_no_scripts(deb, tmp_path):
    subprocess.run(["dpkg-deb", "--raw-extract", deb, tmp_path], check=True)
    assert {path.name for path in (tmp_path / "DEBIAN").iterdir()} == {"control", "md5sums"}
    assert re.search(r"\nDepends: libc6 \(>= [\d.]+\)\n", (tmp_path / "DEBIAN/control").read_text())
    subprocess.run(["md5sum", "--check", "--quiet", "DEBIAN/md5sums"], cwd=tmp_path, check=True)
    assert (tmp_path / "usr/bin/steprail").readlink() == Path("/opt/steprail/steprail")
    assert (tmp_path / "opt/steprail/steprail").stat().st_mode & 0o777 == 0o755
    entry = tmp_path / "usr/share/applications/steprail.desktop"
    subprocess.run(["desktop-file-validate", entry], check=True)
    kind = re.search("MimeType=(.*);", entry.read_text())[1]
    assert f'type="{kind}"' in (tmp_path / "usr/share/mime/packages/steprail.xml").read_text()


def test_the_archive_is_one_folder_that_anyone_can_read(archive):
    with tarfile.open(archive) as opened:
        members = opened.getmembers()
    assert [member.name for member in members[:2]] == ["steprail", "steprail/Licences"]
    assert {member.mode for member in members} == {0o644, 0o755}


@pytest.mark.parametrize(("system", "largest"), [("windows", 256), ("macos", 1024)])
def test_qt_reads_the_icons_back(qapp, tmp_path, system, largest):
    reader = QImageReader(icons.write(tmp_path, system))
    pictures = [reader.read() for number in range(6) if reader.jumpToImage(number)]
    assert max(picture.width() for picture in pictures) == largest
    assert {it.pixelColor(it.width() // 2, 3).name() for it in pictures[1:]} == {"#5146c9"}


@pytest.mark.parametrize(
    ("place", "wanted"),
    [
        ("PySide6/Qt/plugins/platforms/libqxcb.so", True),
        ("PySide6/plugins/platforms/qwindows.dll", True),
        ("PySide6/Qt/plugins/platforms/libqcocoa.dylib", True),
        ("PySide6/Qt/plugins/platforms/libqvnc.so", False),
        ("PySide6/Qt/plugins/platforminputcontexts/libqtvirtualkeyboardplugin.so", False),
        ("PySide6/Qt6VirtualKeyboard.dll", False),
        ("PySide6/Qt/lib/QtVirtualKeyboard.framework/Versions/A/QtVirtualKeyboard", False),
        ("steprail/migrations/versions/0002_baseline.py", True),
    ],
)
def test_each_system_keeps_its_window_and_none_a_gpl_module(place, wanted):
    assert contents.is_wanted(place) == wanted
