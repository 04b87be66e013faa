"""What the manual names is there, and its generated pages are current."""

import re
import runpy
from urllib.parse import unquote

import pytest

from manual.pages import MANUAL, ROOT, name_of, prose
from steprail.ui.actions.menus import MENUS

PAGES = [*MANUAL, ROOT / "CHANGELOG.md"]
MENU_PATHS = {
    f"{menu.replace('&', '')} > {action.title.removesuffix('…')}"
    for menu, actions in MENUS.items()
    for action in actions
}
MENU_NAMES = "|".join(menu.replace("&", "") for menu in MENUS)
SCRIPT = runpy.run_path(ROOT / "scripts" / "manual_pages.py")


def anchors(page):
    """As GitHub makes them of headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings}


def links(page):
    """Each local link's file and anchor."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", text):
        file, _, anchor = unquote(link).partition("#")
        yield (page.parent / file).resolve() if file else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_and_picture_leads_somewhere(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_every_page_is_in_the_index_and_every_picture_is_used():
    indexed = {file for file, _ in links(ROOT / "README.md")}
    assert set(MANUAL[1:]) - indexed == set()
    used = {file for page in PAGES for file, _ in links(page)}
    assert set((ROOT / "docs" / "images").iterdir()) - used == set()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_menu_path_exists(page):
    """A path is written in italics, as *Team > Hand in*."""
    named = re.findall(rf"(?:(?<=\*)(?:{MENU_NAMES}),|\b(?:{MENU_NAMES}) >)[^*]+", prose(page))
    assert {" ".join(it.split()) for it in named} - MENU_PATHS == set()


def test_the_generated_pages_are_current():
    pages = SCRIPT["pages"]().items()
    stale = [name_of(page) for page, text in pages if page.read_text("utf-8") != text]
    assert not stale, f"Run `make manual` to write {', '.join(stale)} again."


def test_every_flag_has_its_help():
    flags = [(name, it) for name, command in SCRIPT["commands"]() for it in command.params]
    options = [(name, it) for name, it in flags if it.param_type_name == "option"]
    assert options and [f"{name} {it.opts[0]}" for name, it in options if not it.help] == []
