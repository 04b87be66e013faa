"""The real installers and kit around a stand-in for the bundle. `make job` runs the bundle."""

import json
import shutil
import sys

import pytest

import installers
from places import HERE, ROOT
from systems import WINDOWS


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built") / "steprail"
    shutil.copytree(HERE / "licences", folder / "Licences" / "common")
    shutil.copytree(HERE / "linux", folder / "_internal" / "desktop")
    shutil.copytree(ROOT / "resources/icons", folder / "_internal/steprail/resources/icons")
    shutil.copy(sys.executable if WINDOWS else shutil.which("true"), folder / "steprail")
    if not WINDOWS:
        shutil.copy(shutil.which("xz"), folder / "_internal" / "links-to-a-carried-library")
    app = {"type": "application", "name": "Steprail", "version": "1", "description": "linux-x86_64"}
    qt = {"type": "framework", "bom-ref": "Qt@6", "name": "Qt", "version": "6"}
    bill = {"metadata": {"component": app}, "components": [qt]}
    (folder / "Licences" / "components.cdx.json").write_text(json.dumps(bill))
    return folder


@pytest.fixture(scope="session")
def deb(bundle):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("this is no Debian")
    return installers.deb(bundle, bundle.parent)


@pytest.fixture(scope="session")
def archive(bundle):
    if WINDOWS:
        pytest.skip("Linux's archive is made with GNU tar and xz, and installed by sh")
    return installers.archive(bundle, bundle.parent)
