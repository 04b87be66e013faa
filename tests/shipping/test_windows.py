"""The NSIS script, around stand-ins for the Windows bundle. Wine runs it where there is Wine."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import icons
import installers
from places import HERE

pytestmark = pytest.mark.skipif(not shutil.which("makensis"), reason="there is no makensis")


@pytest.fixture
def compiled(qapp, bundle, tmp_path):
    payload = shutil.copytree(bundle, tmp_path / "payload")
    for name in ("steprail.exe", "steprail-window.exe", "_internal/données 字.dll"):
        (payload / name).write_bytes(b"MZ")
    (tmp_path / "kit").mkdir()
    icon = Path(icons.write(tmp_path, "windows"))
    return lambda *options: installers.nsis(payload, tmp_path / "kit", icon, *options)


def test_it_compiles_without_a_warning_and_asks_for_no_administrator(compiled):
    assert b'level="asInvoker"' in compiled().read_bytes()


@pytest.mark.skipif(not shutil.which("wine"), reason="there is no Wine")
def test_it_installs_a_kit_upgrades_and_leaves_projects_when_removed(compiled, tmp_path):
    setup = compiled(installers.FOR_WINE)
    (setup.parent / "models").mkdir()
    for name in ("components.cdx.json", "steprail-policy.toml", "models/judge.gguf"):
        (setup.parent / name).write_text(name)
    shutil.copy(HERE / "windows" / "check.cmd", setup.parent)
    wine = {"WINEPREFIX": str(tmp_path / "wine"), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}
    wine = {**os.environ, **wine, "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe="}
    command = ["xvfb-run", "-a", "wine", "cmd", "/c", "check.cmd", setup.name]
    try:
        subprocess.run(command, cwd=setup.parent, env=wine, check=True, timeout=600)
        app = next(tmp_path.glob("wine/drive_c/users/*/AppData/Local/Programs/Steprail"))
        left = {path.relative_to(app).as_posix() for path in app.rglob("*") if path.is_file()}
    finally:
        subprocess.run(["wineserver", "--kill"], env=wine)
        shutil.rmtree(tmp_path / "wine", ignore_errors=True)
    kit = {"steprail-policy.toml", "models/judge.gguf"}
    # Run in place, as check.cmd must to wait for it, the uninstaller cannot delete itself.
    assert left - {"uninstall.exe"} == {"kept.steprail", "_internal/kept.steprail", *kit}
