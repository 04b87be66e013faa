"""What the IT department has ruled out on this machine.

Any one policy file can forbid a feature and none can allow it again. A file that is there but
cannot be understood forbids everything: a slip in it must not open the network.
"""

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Literal, get_args

from steprail.domain.errors import InputError, SteprailError
from steprail.system.paths import home, vendor_folders

Feature = Literal["endpoints", "downloads"]
FEATURES: tuple[Feature, ...] = get_args(Feature)
FILE = "steprail-policy.toml"
_MOST_BYTES = 65_536


def forbidden_by(feature: Feature) -> Path | None:
    """The policy file that forbids the feature, if one does."""
    for path in _files():
        try:
            if feature in read(path):
                return path
        except InputError:
            return path
    return None


def require(feature: Feature) -> None:
    """Raises SteprailError if a policy forbids the feature."""
    if path := forbidden_by(feature):
        try:
            read(path)
        except InputError as error:
            raise SteprailError(
                f"{feature.capitalize()} are turned off until the policy file is mended. {error}"
            ) from error
        raise SteprailError(f"{feature.capitalize()} are turned off by the policy in {path}.")


def read(path: Path) -> set[Feature]:
    """What the file forbids. Raises InputError unless all of it is understood."""
    try:
        if not path.is_file() or path.stat().st_size > _MOST_BYTES:
            raise InputError(path, None, "this should be a short text file.")
        rules = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(path, None, f"it cannot be read: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(path, None, f"this is not TOML in UTF-8: {error}.") from error
    for name, value in rules.items():
        if name not in FEATURES:
            raise InputError(path, f"'{name}'", f"the only keys are {' and '.join(FEATURES)}.")
        if not isinstance(value, bool):
            raise InputError(path, f"'{name}'", "it should be true or false, without quotes.")
    return {feature for feature in FEATURES if rules.get(feature) is False}


def feature_named(name: str) -> Feature:
    for feature in FEATURES:
        if feature == name:
            return feature
    raise SteprailError(f"A policy can forbid {' and '.join(FEATURES)}, but not '{name}'.")


def text(forbidden: Collection[Feature]) -> str:
    rules = (f"{feature} = {str(feature not in forbidden).lower()}\n" for feature in FEATURES)
    return "# What Steprail may do on this machine.\n" + "".join(rules)


def _files() -> list[Path]:
    paths = (folder / FILE for folder in (*reversed(vendor_folders()), home()))
    return list(filter(_may_exist, paths))


def _may_exist(path: Path) -> bool:
    """A broken link counts, and so does a folder that cannot be looked into."""
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError:
        return True
    return True
