"""Which model a project uses on this machine.

None of this is in the project's file, so one from someone else cannot turn an endpoint on.
"""

from contextlib import suppress
from pathlib import Path

from steprail.assist.endpoint import url_and_key
from steprail.assist.endpoint.url_and_key import Remote as Remote
from steprail.assist.judges import profiles
from steprail.assist.judges.calibration import calibration_for
from steprail.assist.judges.quick_local import DEFAULT_CONTEXT, BaseJudge, LocalJudge
from steprail.assist.models.catalogue import find, found, memory_warning, size_of
from steprail.assist.models.catalogue import get_starter as get_starter
from steprail.assist.models.header import read_header
from steprail.assist.models.listed import BETTER_MODELS as BETTER_MODELS
from steprail.assist.models.listed import STARTER_WARNING as STARTER_WARNING
from steprail.assist.models.reward_model import is_reward_model
from steprail.domain.badges import STARTER_FILE
from steprail.domain.errors import InputError, SteprailError
from steprail.domain.settings import Settings
from steprail.project.project import Project
from steprail.system import policy

Model = Path | Remote


def remembered_model(project: Project) -> Path | None:
    """If it has moved, as on a stick that has another letter today, a model of its name will do."""
    if not (stored := project.local.get("model", "")):
        return None
    path = Path(stored)
    return path if path.exists() else find(path.name) or path


def chosen_model(project: Project, prm: bool | None = None) -> Path | None:
    """The file chosen for this project, else the best at hand."""
    return remembered_model(project) or model_at_hand(prm)


def model_at_hand(prm: bool | None = None) -> Path | None:
    """Of those that fit in memory, a calibrated one, else the largest.

    `prm` asks for a process reward model, or for a chat model, if it is not None.
    """
    suited = (it for it in found() if prm is None or is_reward_model(it) == prm)
    fitting = (it for it in suited if is_starter(it.name) or not memory_warning(it))
    return max(fitting, key=lambda it: (_is_calibrated(it), size_of(it)), default=None)


def _is_calibrated(model: Path) -> bool:
    with suppress(InputError):
        return bool((fit := calibration_for(model)) and fit.alone)
    return False


def chosen_endpoint(project: Project) -> Remote | None:
    url = project.local.get("endpoint", "")
    return Remote(url, project.local.get("endpoint model", "")) if url else None


def chosen(project: Project, prm: bool | None = None) -> Model | None:
    return chosen_endpoint(project) or chosen_model(project, prm)


def required(project: Project, model: Model | None = None, prm: bool | None = None) -> Model:
    if model := model or chosen(project, prm):
        return model
    raise SteprailError("Name a model with --model FILE.gguf, or get one of `steprail model list`.")


def choose_model(project: Project, model: Model) -> None:
    if isinstance(model, Remote):
        policy.require("endpoints")
        url = url_and_key.parse(model.url).url
        project.local.set(endpoint=url, **{"endpoint model": model.model})
    else:
        read_header(model)
        project.local.set(model=str(model.resolve()), endpoint="")


def profile_for(project: Project, model_name: str, name: str | None = None) -> profiles.Profile:
    """The one named, else the one chosen for this project, else the one that suits the model."""
    return profiles.load(name or project.local.get("profile", "") or profiles.suited_to(model_name))


def is_starter(model_name: str) -> bool:
    return model_name == STARTER_FILE


def is_elsewhere(model: Model) -> bool:
    """Whether traces leave this machine to be judged."""
    return isinstance(model, Remote) and not url_and_key.parse(model.url).on_this_machine


def warnings(model: Model, context: int = DEFAULT_CONTEXT) -> list[str]:
    """What someone should know before the model is used."""
    if isinstance(model, Remote):
        sent = f"Problems, steps and guidelines are sent to {url_and_key.parse(model.url).host}."
        return [sent] if is_elsewhere(model) else []
    if is_starter(model.name):
        return [f"{STARTER_WARNING} {BETTER_MODELS}"]
    return list(filter(None, [memory_warning(model, context)]))


def open_judge(
    model: Model,
    settings: Settings,
    background: bool = False,
    context: int = DEFAULT_CONTEXT,
    prompt: str = "",
) -> BaseJudge:
    if isinstance(model, Remote):
        from steprail.assist.judges.quick_remote import RemoteJudge

        return RemoteJudge(model, settings, prompt)
    if is_reward_model(model) and not prompt:
        from steprail.project.prelabel.reward_judge import RewardJudge  # It is slow to load.

        return RewardJudge(model, settings, background, context)
    return LocalJudge(model, settings, background, context, prompt)
