"""The deliberate judge's prompts: TOML files that a lead can copy and edit."""

import re
import tomllib
from dataclasses import MISSING, asdict, dataclass, fields
from pathlib import Path
from typing import Any, get_origin

from steprail.domain.errors import InputError, SteprailError
from steprail.domain.trace import digest
from steprail.system.paths import bundled, home, vendor_folders

BUILT_IN = ("instruct", "thinking", "genprm")
_THINKERS = re.compile(
    r"think|reason|qwq|qwen3(?!.*(?:instruct|coder))|smollm3|magistral|gpt-oss|gpt-[5-9]"
    r"|gemini-(?:2\.5|[3-9])|(?<![a-z0-9])(?:r1|o[1-9])(?![a-z0-9])"
)
_PLACE = re.compile(r"\{(problem|guidelines|earlier|step)\}")
_MOST_BYTES = 65_536
_KINDS = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}
_LIMITS = {"max_tokens": (16, 100_000), "temperature": (0, 2)}


@dataclass(frozen=True)
class Profile:
    """resources/prompts/instruct.toml explains each field."""

    system: str
    question: str
    verdict_after: str
    yes: list[str]
    no: list[str]
    earlier_step: str = "{step}\n\n"
    earlier_reply: str = ""
    begin: str = ""
    stop: str = ""
    conclude: str = ""
    follow_up: str = ""
    think: bool = False
    max_tokens: int = 1024
    temperature: float = 0.0

    @property
    def version(self) -> str:
        return digest(repr(asdict(self)))


def fill(template: str, **values: str) -> str:
    """In one pass, so that braces in a step, or in the profile's own LaTeX, stay as they are."""
    return _PLACE.sub(lambda place: values.get(place[1], place[0]), template)


def available() -> dict[str, Path]:
    """By name. A file in a `profiles` folder of the user's or the vendor's replaces a built-in."""
    found = {name: bundled("resources", "prompts", f"{name}.toml") for name in BUILT_IN}
    for folder in (*reversed(vendor_folders()), home()):
        found |= {path.stem: path for path in sorted(folder.glob("profiles/[!.]*.toml"))}
    return found


def suited_to(model_name: str) -> str:
    name = model_name.lower()
    return "genprm" if "genprm" in name else "thinking" if _THINKERS.search(name) else "instruct"


def path_of(name: str) -> Path:
    """`name` is a profile's, or a file's."""
    known = available()
    if name not in known and not Path(name).exists():
        raise SteprailError(f"'{name}' is neither a file nor a profile: {', '.join(known)}.")
    return known.get(name, Path(name))


def load(name: str) -> Profile:
    path = path_of(name)
    profile = Profile(**read_fields(path, Profile))
    if flaw := _flaw(profile):
        raise InputError(path, None, f"{flaw}.")
    return profile


def read_fields(path: Path, kind: Any) -> dict[str, Any]:
    """A TOML file's values, checked against the fields of a dataclass."""
    try:
        if not path.is_file() or path.stat().st_size > _MOST_BYTES:
            raise InputError(path, None, "a profile should be a short text file.")
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(path, None, f"it cannot be read: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(path, None, f"this is not TOML in UTF-8: {error}.") from error
    declared = {field.name: field for field in fields(kind)}
    for key in (*values, *declared):
        if key not in declared:
            raise InputError(path, f"'{key}'", f"the only keys are {', '.join(declared)}.")
        if key not in values and declared[key].default is MISSING:
            raise InputError(path, None, f"'{key}' is missing.")
        if key in values and (wanted := _wanted(key, values[key], declared[key].type)):
            raise InputError(path, f"'{key}'", f"it should be {wanted}.")
    return values


def _wanted(key: str, value: Any, kind: Any) -> str:
    if get_origin(kind) is list:
        words = isinstance(value, list) and all(isinstance(it, str) and it.strip() for it in value)
        return "" if words and value else "a list of words"
    if type(value) is not kind and (kind, type(value)) != (float, int):
        return _KINDS[kind]
    low, high = _LIMITS.get(key, (value, value))
    return "" if low <= value <= high else f"from {low} to {high:,}"


def _flaw(profile: Profile) -> str:
    places = ["problem", "guidelines"]
    if missing := [it for it in places if f"{{{it}}}" not in profile.system + profile.question]:
        return f"'system' or 'question' must hold {{{missing[0]}}}"
    if "{step}" not in profile.question or "{step}" not in profile.earlier_step:
        return "'question' and 'earlier_step' must hold {step}"
    if not profile.earlier_reply and "{earlier}" not in profile.question:
        return "'question' must hold {earlier}, unless there is an 'earlier_reply'"
    if not profile.verdict_after.strip():
        return "'verdict_after' is empty"
    if {it.strip().casefold() for it in profile.yes} & {it.strip().casefold() for it in profile.no}:
        return "'yes' and 'no' have a word in common"
    return ""
