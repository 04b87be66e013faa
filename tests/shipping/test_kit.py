import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from making import make_project, steprail
from steprail.assist.llama import gpu_trials
from steprail.domain.errors import Cancelled, SteprailError
from steprail.project import Project
from steprail.project.kit.building import Kit, make_kit
from steprail.project.prelabel import model_choice
from steprail.system import policy
from steprail.system.preferences import Preferences
from systems import WINDOWS, only_on_linux


@pytest.fixture
def model(tmp_path):
    """A kit copies a model and never loads it."""
    (tmp_path / "judge.gguf").write_bytes(b"GGUF\3" + bytes(100))
    return tmp_path / "judge.gguf"


@pytest.fixture(scope="module")
def installer(request, bundle):
    """This system's."""
    if not WINDOWS:
        return request.getfixturevalue("archive")
    setup = bundle.with_name("setup.exe")
    setup.write_bytes(b"MZ")
    shutil.make_archive(f"{setup}.licences", "zip", bundle, "Licences")
    return setup


def become(monkeypatch, app):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", str(app / "steprail"))


def install(kit, home):
    """As an ordinary user, even where the tests run as root."""
    home.mkdir(exist_ok=True)
    (home / "id").write_text("#!/bin/sh\necho 1000\n")
    (home / "id").chmod(0o755)
    user = {"HOME": str(home), "PATH": f"{home}:{os.environ['PATH']}"}
    return subprocess.run(["sh", kit / "install.sh"], env=user, capture_output=True, text=True)


def test_a_kit_is_whole_and_lists_what_its_installers_hold(tmp_path, deb, archive, model):
    kit, pack = tmp_path / "the kit", make_project(tmp_path)
    given = ["--installer", deb, "--installer", archive, "--model", model, "--pack", tmp_path]
    assert "no licence text for the model" in steprail("kit", kit, *given).stderr
    checked = subprocess.check_output(["sha256sum", "-c", "SHA256SUMS"], cwd=kit, text=True)
    assert len(checked.splitlines()) == sum(path.is_file() for path in kit.rglob("*")) - 1
    assert "LESSER" in (kit / "Licences/linux-x86_64/common/LGPL-3.0.txt").read_text()
    with Project(kit / "packs" / pack.name) as project:
        assert project.trace_count() == 3
    bill = json.loads((kit / "components.cdx.json").read_text())
    listed = {it["name"]: it for it in bill["components"]}
    assert [it["name"] for it in bill["components"]] == [deb.name, archive.name, model.name, "Qt"]
    digest = hashlib.sha256(model.read_bytes()).hexdigest()
    assert listed[model.name]["hashes"] == [{"alg": "SHA-256", "content": digest}]
    assert {"ref": deb.name, "dependsOn": ["Qt@6"]} in bill["dependencies"]


def test_what_a_kit_presets_takes_effect_once_installed(tmp_path, archive, model, monkeypatch):
    kit, home = tmp_path / "kit", tmp_path / "a home"
    Preferences().set(keys={"step.correct": ["A"]})
    chosen = ["--preset", "theme=dark", "--preset", "zoom=130", "--preset", "gpu=off", "--my-keys"]
    steprail("kit", kit, "--installer", archive, "--model", model, *chosen, "--forbid", "endpoints")
    assert install(kit, home).returncode == 0
    app = (home / ".local/bin/steprail").resolve().parent
    (app / "work.steprail").write_text("labels")
    assert install(kit, home).returncode == 0
    assert (app / "work.steprail").read_text() == "labels"
    entry = home / ".local/share/applications/steprail.desktop"
    subprocess.run(["desktop-file-validate", entry], check=True)

    become(monkeypatch, app)
    monkeypatch.setenv("STEPRAIL_HOME", str(home / "data"))
    user = Preferences()
    assert (user.get("theme", ""), user.get("zoom", 0)) == ("dark", 130)
    assert not gpu_trials.allowed()
    assert user.get("keys", {}) == {"step.correct": ["A"]}
    assert [bool(policy.forbidden_by(it)) for it in ("endpoints", "downloads")] == [True, False]
    with Project(make_project(tmp_path)) as project:
        assert model_choice.chosen_model(project) == app / "models" / model.name


def test_a_listed_model_comes_with_its_licence(tmp_path, installer, model):
    listed = model.rename(tmp_path / "Qwen3-4B-Q4_K_M.gguf")
    assert make_kit(tmp_path / "kit", Kit([installer], listed)) == []
    assert "Apache-2.0" in (tmp_path / "kit/Licences/model/README.txt").read_text()


def test_a_listed_model_under_its_own_licence_needs_the_text(tmp_path, installer, model):
    listed = model.rename(tmp_path / "qwen2.5-math-prm-7b-q8_0.gguf")
    (note,) = make_kit(tmp_path / "kit", Kit([installer], listed))
    assert "--model-licence" in note


def test_a_damaged_kit_installs_nothing(tmp_path, archive, model):
    make_kit(tmp_path / "kit", Kit([archive], model))
    (tmp_path / "kit/models" / model.name).write_bytes(b"GGUF")
    done = install(tmp_path / "kit", tmp_path / "home")
    assert done.returncode and "the kit is damaged" in done.stderr
    assert not (tmp_path / "home/.local").exists()


@only_on_linux("only Linux's installer is an archive that the app can make of itself")
def test_an_installed_app_packs_itself_and_nobody_s_work(tmp_path, bundle, monkeypatch):
    app = shutil.copytree(bundle, tmp_path / "opt" / "steprail")
    (app / "private.steprail").write_text("labels")
    become(monkeypatch, app)
    make_kit(tmp_path / "kit", Kit())
    with tarfile.open(next((tmp_path / "kit").glob("*.tar.gz"))) as archive:
        names = archive.getnames()
    assert "steprail/steprail" in names and "steprail/private.steprail" not in names


def test_a_windows_installer_brings_its_licences_in_a_zip(tmp_path, bundle):
    setup = tmp_path / "setup.exe"
    setup.write_bytes(b"MZ")
    with pytest.raises(SteprailError, match=r"needs setup\.exe\.licences\.zip"):
        make_kit(tmp_path / "kit", Kit([setup]))
    shutil.make_archive(f"{setup}.licences", "zip", bundle, "Licences")
    make_kit(tmp_path / "kit", Kit([setup]))
    assert list((tmp_path / "kit").glob("Licences/*/common/GPL-3.0.txt"))


def test_every_part_of_a_split_model_is_taken(tmp_path, installer, model):
    first = model.rename(tmp_path / "big-00001-of-00002.gguf")
    with pytest.raises(SteprailError, match="big-00002-of-00002"):
        make_kit(tmp_path / "kit", Kit([installer], first))
    shutil.copy(first, tmp_path / "big-00002-of-00002.gguf")
    make_kit(tmp_path / "kit", Kit([installer], first))
    assert len(list((tmp_path / "kit/models").iterdir())) == 2


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--installer", "text.deb", "not a whole Steprail installer"),
        ("--installer", "text.tar.xz", "not a whole Steprail installer"),
        ("--installer", "gone.deb", "cannot be read"),
        ("--installer", "odd.tar.gz", "no licence text"),
        ("--model", "text.gguf", "GGUF"),
        ("--pack", "text.steprail", "text.steprail"),
        ("--preset", "zoom=5", "from 70 to 250"),
        ("--forbid", "network", "endpoints and downloads"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(tmp_path, installer, option, value, cause):
    if value.startswith("text"):
        (tmp_path / value).write_text("some words " * 20)
    with tarfile.open(tmp_path / "odd.tar.gz", "w:gz") as odd:
        odd.addfile(tarfile.TarInfo("steprail/Licences/../../outside"), io.BytesIO())
    before = set(tmp_path.iterdir())
    done = steprail("kit", "kit", "--installer", installer, option, value, ok=False, cwd=tmp_path)
    assert cause in done.stderr
    assert set(tmp_path.iterdir()) == before


def test_a_kit_is_never_half_made_or_put_over_other_files(tmp_path, installer, model):
    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        make_kit(tmp_path / "kit", Kit([installer], model), cancel)
    with pytest.raises(SteprailError, match="needs a new folder"):
        make_kit(tmp_path, Kit([installer]))
    assert list(tmp_path.iterdir()) == [model]
