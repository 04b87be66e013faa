"""Where Steprail's own files are."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import platformdirs

from steprail.system.shared_folders import is_shared

_PACKAGE = Path(__file__).resolve().parent.parent


def bundled(*parts: str) -> Path:
    """A path under `resources` or `migrations`: in the checkout, else in the installed package."""
    checkout = _PACKAGE.parent.parent
    in_checkout = _PACKAGE.parent.name == "app" and (checkout / "pyproject.toml").exists()
    return (checkout if in_checkout else _PACKAGE).joinpath(*parts)


def home() -> Path:
    """This user's preferences, models and demo. STEPRAIL_HOME moves it."""
    return Path(os.environ.get("STEPRAIL_HOME") or platformdirs.user_data_dir("steprail", False))


def has_display() -> bool:
    if os.environ.get("QT_QPA_PLATFORM", "").startswith(("offscreen", "minimal")):
        return False
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def app_folder() -> Path | None:
    """A bundle's own folder; on macOS, its .app. An install from source has none."""
    if not getattr(sys, "frozen", False):
        return None
    folder = Path(sys.executable).resolve().parent
    return folder.parents[1] if folder.parts[-2:] == ("Contents", "MacOS") else folder


def machine_folder() -> Path:
    """Where an administrator puts the policy, presets and models of everyone on this machine."""
    if sys.platform == "win32":
        return platformdirs.site_data_path("Steprail", False)
    if sys.platform == "darwin":
        return Path("/Library/Application Support/Steprail")
    return Path("/etc/steprail")


def vendor_folders() -> list[Path]:
    """Where a vendor's files may be, nearest first: in the app's folder, next to it, machine-wide.

    Next to it is where a kit has them when the portable app is unpacked into the kit.
    """
    app = app_folder()
    if app is None:
        return [machine_folder()]
    if is_shared(app.parent, app):
        return [app, machine_folder()]
    return [app, app.parent, machine_folder()]


def beside_app() -> list[Path]:
    """The folders next to an installed or portable program, where a vendor may put models."""
    places = (place for folder in vendor_folders() for place in (folder / "models", folder))
    return list(filter(os.path.isdir, places))


def is_same_file(one: Path, other: Path) -> bool:
    """Names cannot tell: Windows, macOS and sticks take capitals for small letters."""
    with suppress(OSError):
        return one.samefile(other)
    return False
