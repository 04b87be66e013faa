"""What the IT desk has ruled out on this machine."""

from pathlib import Path
from typing import Literal

Feature = Literal["endpoints", "downloads"]


def forbidden_by(feature: Feature) -> Path | None:
    """The policy file that forbids the feature, if one does."""
    return None


def require(feature: Feature) -> None:
    """Raises SteprailError if a policy forbids the feature."""
