"""The manual's pages, as text."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
_FENCED = re.compile(r"^```.*?\n(.*?)^```", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def prose(page):
    return _FENCED.sub("", page.read_text("utf-8"))


def command_lines(page):
    blocks = "".join(_FENCED.findall(page.read_text("utf-8"))).replace("\\\n", " ")
    return [line for line in blocks.splitlines() if re.match(r"steprail\b(?![-./])", line)]
