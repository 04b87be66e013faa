"""Which model a project uses on this machine."""

from pathlib import Path

from steprail.assist.judge import check_gguf
from steprail.assist.models import BETTER_MODELS as BETTER_MODELS
from steprail.assist.models import STARTER_FILE, starter_path
from steprail.assist.models import STARTER_WARNING as STARTER_WARNING
from steprail.assist.models import get_starter as get_starter
from steprail.project.project import Project


def remembered_model(project: Project) -> Path | None:
    stored = project.local.get("model", "")
    return Path(stored) if stored else None


def chosen_model(project: Project) -> Path | None:
    """The one chosen for this project, else the starter if it has been downloaded."""
    return remembered_model(project) or installed_starter()


def installed_starter() -> Path | None:
    return starter_path() if starter_path().exists() else None


def choose_model(project: Project, model: Path) -> None:
    check_gguf(model)
    project.local.set(model=str(model.resolve()))


def is_starter(model_name: str) -> bool:
    return model_name == STARTER_FILE


class StarterDownload:
    """The download as a helper process's job, so that it can be cancelled."""

    def run(self) -> Path:
        return get_starter()


DOWNLOADER = f"{__name__}:{StarterDownload.__name__}"
