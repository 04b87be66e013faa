"""What every test shares: no display, a home folder of its own, and the real starter model."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from steprail.assist.models import catalogue
from systems import WINDOWS

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if WINDOWS:  # Without a display, Qt does not ask Windows for its fonts.
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.expandvars(r"%WINDIR%\Fonts"))

settings.register_profile(
    "quick",
    max_examples=100,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")

# Read before any test moves the home folder, so that the model is fetched once a machine.
_MODEL_FOLDER = catalogue.own_folder()


@pytest.fixture(autouse=True, scope="session")
def _never_the_real_home(tmp_path_factory: pytest.TempPathFactory) -> None:
    """For fixtures that outlive a test: a merge or a window leaves snapshots there."""
    os.environ["STEPRAIL_HOME"] = str(tmp_path_factory.mktemp("home"))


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
    return catalogue.get_starter(_MODEL_FOLDER)


@pytest.fixture(scope="session")
def llama_server(starter_model: Path, tmp_path_factory: pytest.TempPathFactory):
    """The URL of a real llama-server with the starter model, on loopback."""
    from serving import real_server

    with real_server(starter_model, tmp_path_factory.mktemp("server")) as url:
        yield url


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder of public data sets beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("there is no shared folder beside the checkout")
    return folder


@pytest.fixture(scope="session")
def read_sums(tmp_path_factory: pytest.TempPathFactory, starter_model: Path) -> Path:
    """A project of `making.sums` that the quick judge has read, but not the critic. Copy it."""
    from making import make_project, steprail, sums
    from steprail.project import Project
    from steprail.project.critic import critic_suggestions

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STEPRAIL_HOME", str(tmp_path_factory.mktemp("home")))
        path = make_project(tmp_path_factory.mktemp("sums"), sums())
        steprail("prelabel", path, "--model", starter_model, "--no-reasons")
        with Project(path, write=True) as project:
            assert list(critic_suggestions.withdraw(project))
    return path
