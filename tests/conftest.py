"""What every test shares: no display, a home folder of its own, and the real starter model."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from steprail.assist import models

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile(
    "quick",
    max_examples=100,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")

# Read before any test moves the home folder, so that the model is fetched once a machine.
_MODEL_FOLDER = models.starter_path().parent


@pytest.fixture(autouse=True)
def steprail_home(
    tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch
) -> Path:
    """Outside `tmp_path`, so that a test may list that folder."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("STEPRAIL_HOME", str(home))
    return home


@pytest.fixture(scope="session")
def starter_model() -> Path:
    """The real GGUF. Tests fail without it, since a skip would hide a broken judge."""
    return models.get_starter(_MODEL_FOLDER)


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder of public data sets beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("there is no shared folder beside the checkout")
    return folder
