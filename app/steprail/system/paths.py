"""Where Steprail's own files are."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent.parent


def bundled(*parts: str) -> Path:
    """A path under `resources` or `migrations`: in the checkout, else in the installed package."""
    checkout = _PACKAGE.parent.parent
    in_checkout = _PACKAGE.parent.name == "app" and (checkout / "pyproject.toml").exists()
    return (checkout if in_checkout else _PACKAGE).joinpath(*parts)


def home() -> Path:
    """This user's preferences, models and demo. STEPRAIL_HOME moves it."""
    return Path(os.environ.get("STEPRAIL_HOME") or platformdirs.user_data_dir("steprail", False))


def beside_app() -> list[Path]:
    """The folders next to an installed or portable program, where a vendor may put models."""
    return []
