"""The policy, presets and models that an IT department puts beside the app or on the machine."""

import ctypes
import sys

import pytest

from steprail.domain.errors import SteprailError
from steprail.system import paths, policy, presets
from steprail.system.preferences import Preferences
from systems import WINDOWS, needs_symlinks


@pytest.fixture
def app(tmp_path, monkeypatch):
    """A portable app's folder, with `tmp_path / "etc"` as the machine's."""
    folder = tmp_path / "stick" / "steprail"
    folder.mkdir(parents=True)
    (tmp_path / "etc").mkdir()
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", str(folder / "steprail"))
    monkeypatch.setattr(paths, "machine_folder", lambda: tmp_path / "etc")
    return folder


def test_with_no_policy_all_is_allowed(app):
    assert [policy.forbidden_by(feature) for feature in policy.FEATURES] == [None, None]


@pytest.mark.parametrize("place", [".", "..", "../../etc"])
def test_a_policy_forbids_only_what_it_names(app, place):
    path = (app / place / policy.FILE).resolve()
    path.write_text("\ufeffdownloads = false\r\n", "utf-8")  # As Notepad saves it.
    policy.require("endpoints")
    with pytest.raises(SteprailError, match="Downloads are turned off by the policy") as refusal:
        policy.require("downloads")
    assert str(path) in str(refusal.value)


def test_no_other_file_allows_what_the_machine_forbids(app, steprail_home):
    (paths.machine_folder() / policy.FILE).write_text(policy.text(["endpoints"]))
    for folder in (app, steprail_home):
        (folder / policy.FILE).write_text(policy.text([]))
    assert policy.forbidden_by("endpoints") == paths.machine_folder() / policy.FILE
    assert policy.forbidden_by("downloads") is None


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("endpoints = no"), "not TOML"),
        (lambda path: path.write_text('endpoints = "false"'), "true or false"),
        (lambda path: path.write_text("endpoint = false"), "the only keys are"),
        (lambda path: path.write_text("endpoints = true", "utf-16"), "UTF-8"),
        (lambda path: path.write_text("#" * 100_000), "short text file"),
        (lambda path: path.mkdir(), "short text file"),
        pytest.param(lambda path: path.symlink_to("gone"), "short text file", marks=needs_symlinks),
    ],
)
def test_a_policy_that_is_not_understood_forbids_everything(app, spoil, cause):
    spoil(app / policy.FILE)
    for feature in policy.FEATURES:
        assert policy.forbidden_by(feature) == app / policy.FILE
        with pytest.raises(SteprailError, match=f"until the policy file is mended.*{cause}"):
            policy.require(feature)


def open_to_everyone(folder):
    if not WINDOWS:
        folder.chmod(0o1777)
        return
    system, descriptor, list_of_rights = ctypes.windll.advapi32, ctypes.c_void_p(), 4
    parse = system.ConvertStringSecurityDescriptorToSecurityDescriptorW
    assert parse("D:(A;;FA;;;WD)", 1, ctypes.byref(descriptor), None)
    assert system.SetFileSecurityW(str(folder), list_of_rights, descriptor)


def test_models_are_looked_for_nearest_first(app):
    for folder in (app, app.parent):
        (folder / "models").mkdir()
    near = [app / "models", app, app.parent / "models", app.parent]
    assert paths.beside_app() == [*near, paths.machine_folder()]
    open_to_everyone(app.parent)
    assert paths.beside_app() == [*near[:2], paths.machine_folder()]
    if WINDOWS:  # As on a stick, where anyone can change the app itself.
        open_to_everyone(app)
        assert paths.beside_app() == [*near, paths.machine_folder()]


def test_on_macos_beside_means_beside_the_app_bundle(app, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(app / "Steprail.app/Contents/MacOS/steprail"))
    assert paths.vendor_folders()[:2] == [app / "Steprail.app", app]


def test_presets_hold_until_the_user_chooses(app):
    keys = {"step.correct": ["a", '"', "é"]}
    (app.parent / presets.FILE).write_text(presets.text({"keys": keys, "theme": "dark"}), "utf-8")
    (paths.machine_folder() / presets.FILE).write_text('theme = "light"\nzoom = 120\nrecent = [1]')
    (app / presets.FILE).write_text("not TOML")
    user = Preferences()
    assert (user.get("theme", ""), user.get("zoom", 0), user.get("keys", {})) == ("dark", 120, keys)
    assert (user.get("recent", []), Preferences("a project").get("theme", "")) == ([], "")
    user.set(theme="system")
    assert (user.get("theme", ""), user.get("zoom", 0)) == ("system", 120)
