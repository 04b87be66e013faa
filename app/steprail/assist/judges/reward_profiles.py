"""The profiles of process reward models: TOML files that a lead can copy and edit."""

from pathlib import Path

from steprail.assist.judges.profiles import read_fields
from steprail.assist.models.reward_model import RewardProfile
from steprail.domain.errors import InputError, SteprailError
from steprail.system.paths import bundled

BUILT_IN = ("trl", "qwen", "skywork", "math-shepherd", "rlhflow")


def path_of(name: str) -> Path:
    """`name` is a profile's, or a file's."""
    if name in BUILT_IN:
        return bundled("resources", "prompts", "prm", f"{name}.toml")
    if not Path(name).exists():
        raise SteprailError(f"'{name}' is neither a file nor a profile: {', '.join(BUILT_IN)}.")
    return Path(name)


def load(name: str) -> RewardProfile:
    path = path_of(name)
    profile = RewardProfile(**read_fields(path, RewardProfile))
    for key, template, place in (
        ("problem", profile.problem, "{problem}"),
        ("step", profile.step, "{step}"),
        ("first_step", profile.first_step or profile.step, "{step}"),
    ):
        if place not in template:
            raise InputError(path, f"'{key}'", f"it must hold {place}.")
    answers = {profile.correct, profile.incorrect}
    if answers != {""} and len(answers - {""}) != 2:
        raise InputError(path, None, "'correct' and 'incorrect' must be two different tokens.")
    return profile
