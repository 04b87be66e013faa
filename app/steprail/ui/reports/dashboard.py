"""The dashboard, and what an expert may see of their own record."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QMenu, QPushButton, QSizePolicy, QTabWidget

from steprail.domain.errors import SteprailError
from steprail.domain.figures import OWN_RECORD, Link, Page, Text
from steprail.domain.trace import Span
from steprail.project.labelling import queue
from steprail.project.qualification import results
from steprail.project.team import packs
from steprail.system.helper_process import HelperProcess
from steprail.system.jobs import Job, Runner
from steprail.ui.actions.keyboard_layouts import as_printed
from steprail.ui.background import Background
from steprail.ui.hours.saving import save_hours
from steprail.ui.reports.page_view import PageView
from steprail.ui.reports.saving_report import save_report
from steprail.ui.team import ruling_actions
from steprail.ui.widgets.dialog import Dialog
from steprail.ui.widgets.layouts import STRETCH, fill, push_button
from steprail.ui.widgets.plain_text import label, tell
from steprail.ui.widgets.scope_fields import ScopeFields
from steprail.ui.window import Window

TABS = ("Progress", "Agreement", "Annotators", "Judges", "Outcome", "Importance", "Review", "Hours")
_IN_A_PACK = ("Progress", "Judges", OWN_RECORD, "Hours")
"""The others need a team, or can show what was measured on a trace that hides it."""
_WITH_BREAKDOWN = ("Agreement", "Judges", "Outcome", "Importance", "Rules")
_Question = tuple[Callable[[Any], None], str, tuple[Any, ...]]


class _Questions(Job):
    """Asks `PageReader` in a helper process. A new question ends the one before."""

    retry_seconds = 0

    def __init__(self, runner: Runner, path: Path, on_failure: Callable[[str], None]) -> None:
        super().__init__(runner)
        self._path, self._on_failure = path.resolve(), on_failure
        self._open: _Question | None = None
        self._taken: _Question | None = None
        self.start()

    def ask(self, then: Callable[[Any], None], method: str, *args: Any) -> None:
        self.drop()
        self._open = then, method, args
        self.wake()

    def drop(self) -> None:
        if self._open:
            self._open = None
            self.interrupt()

    def open_helper(self) -> HelperProcess:
        return HelperProcess(
            "dashboard's reader", "steprail.project.reports.report:PageReader", str(self._path)
        )

    def step(self) -> None:
        if (question := self._open) and question is not self._taken:
            then, method, args = question
            self._asking = question
            self.tell(self._answer, question, then, self.call(method, *args))
            self._taken = question

    def troubled(self, words: str) -> None:
        if words:
            self._taken = self._asking
            self.tell(self._answer, self._asking, self._on_failure, words)

    def _answer(self, question: _Question, then: Callable[[Any], None], answer: Any) -> None:
        if question is self._open:
            self._open = None
            then(answer)


class Dashboard(Dialog):
    def __init__(self, window: Window, tab_title: str = "Progress") -> None:
        """OWN_RECORD opens that page alone."""
        own_record = tab_title == OWN_RECORD
        super().__init__(window, OWN_RECORD if own_record else "Dashboard")
        self._window, self._project = window, window.state.project
        self._viewer = window.state.labeller.annotator
        self._fresh: set[str] = set()
        titles = (OWN_RECORD,) if own_record else _IN_A_PACK if packs.owner(self._project) else TABS
        rules = ("Rules",) if titles is TABS and self._project.settings.rules else ()
        tested = (results.TITLE,) if titles is TABS and results.standings(self._project) else ()
        self.views = {title: PageView(window.look) for title in (*titles, *rules, *tested)}
        self._background = Background(self)
        self.reader = _Questions(self._background.runner, self._project.path, self._failed)
        self.tabs = QTabWidget(documentMode=True, tabBarAutoHide=True)
        self.status = label(name="muted")
        self.by = QComboBox()
        self.part = ScopeFields(self, self._project)
        self._by_title = label("&Break down by")
        self.people = QPushButton("&Leave out of exports", autoDefault=False)
        self.csv = push_button("Save as &CSV…", lambda: self._attempt(self._save_hours))
        self._add_tabs()
        self._add_controls(for_a_lead=titles is TABS)
        size = QSize(720, 760) if own_record else QSize(1080, 820)
        self.resize(size)
        self.tabs.setCurrentWidget(self.views.get(tab_title, self.views[titles[0]]))
        self.finished.connect(self._background.stop)
        self.tabs.currentChanged.connect(self._load)
        self.by.currentIndexChanged.connect(self._reload)
        self.part.changed.connect(self._reload)
        self._load()

    def _add_tabs(self) -> None:
        self.tabs.setObjectName("pages")
        self.tabs.tabBar().setDrawBase(False)
        for number, (title, view) in enumerate(self.views.items(), 1):
            self.tabs.addTab(view, title)
            key = f"Ctrl+{number % 10}"
            self.tabs.setTabToolTip(number - 1, as_printed(key))
            view.followed.connect(self._follow)
            view.pointed.connect(self.status.setText)
            go = partial(self.tabs.setCurrentWidget, view)
            QShortcut(QKeySequence(key), self).activated.connect(go)
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.add(self.tabs, self.status)

    def _add_controls(self, for_a_lead: bool) -> None:
        self.by.setMaximumWidth(240)
        self.by.setAccessibleName("Break down by")
        self.by.addItem("Nothing")
        for field in queue.meta_keys(self._project):
            self.by.addItem(field, field)
        self._by_title.setBuddy(self.by)
        self.people.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(self._list_people)
        row = QHBoxLayout()
        if for_a_lead:
            self.part.where.setMaximumWidth(170)
            if self.part.batch.count() > 2:
                row.addWidget(self.part.batch)
            if self.by.count() > 1:
                row.addWidget(self.part.where)
        fill(row, self._by_title, self.by, self.people, self.csv, STRETCH)
        if for_a_lead:
            row.addWidget(push_button("&Save a report…", lambda: self._attempt(self._save)))
        row.addWidget(push_button("Close", self.reject))
        self.add_footer(row)

    @property
    def title(self) -> str:
        return self.tabs.tabText(self.tabs.currentIndex())

    @property
    def loaded(self) -> bool:
        return self.title in self._fresh

    def _attempt(self, act: Callable[[], object]) -> None:
        try:
            act()
        except SteprailError as error:
            tell(self, "Steprail", str(error))

    def _reload(self) -> None:
        self._fresh.clear()
        self._load()

    def _load(self) -> None:
        title = self.title
        view = self.views[title]
        for widget in (self._by_title, self.by):
            widget.setVisible(self.by.count() > 1 and title in _WITH_BREAKDOWN)
        self.people.setVisible(title == "Annotators")
        self.csv.setVisible(title == "Hours")
        if not any(it.hasFocus() for it in (self.by, self.part.batch, self.tabs.tabBar())):
            (view.focusWidget() or view).setFocus()
        self.status.setText("" if self.loaded or not view.page else "Measuring…")
        if not self.loaded:
            if not view.page:
                view.display(Page(title, [Text("Measuring…", "note")]))
            asked = title, self.by.currentData(), self._viewer, self.part.scope
            self.reader.ask(partial(self._show, title), "page", *asked)
        else:
            self.reader.drop()

    def _show(self, title: str, page: Page) -> None:
        self._fresh.add(title)
        view = self.views[title]
        self.status.clear()
        view.display(page)
        if any(table.links for table in view.tables) and not self.status.text():
            self.status.setText("Click a cell or a name, or press Tab and Enter, to see its steps.")

    def _failed(self, why: str) -> None:
        self.status.clear()
        self._fresh.discard(self.title)
        self.views[self.title].display(Page(self.title, [Text(why, "warning")]))

    def _follow(self, link: Link, title: str) -> None:
        self.status.setText("Finding the steps…")
        self.reader.ask(
            partial(self._open_steps, title), "steps_behind", link, self._viewer, self.part.scope
        )

    def _open_steps(self, title: str, found: tuple[list[tuple[int, Span]], int]) -> None:
        steps, held = found
        words = ruling_actions.held_back_words(held)
        if not steps:
            self.status.setText(f"{words}." if held else "No step there is disputed.")
            return
        title = f"{title} ({words})" if held else title
        self._attempt(partial(ruling_actions.adjudicate, self._window, steps, title))
        self.activateWindow()
        self._reload()

    def _list_people(self) -> None:
        menu, excluded = self.people.menu(), self._project.settings.excluded_annotators
        page = self.views["Annotators"].page
        people = page.data.get("annotators", ()) if page else ()
        menu.clear()
        for name in sorted({*(it["name"] for it in people), *excluded}):
            item = menu.addAction(" ".join(name.split()).replace("&", "&&"))
            item.setCheckable(True)
            item.setChecked(name in excluded)
            change = partial(self._toggle, name)
            item.triggered.connect(lambda _=False, change=change: self._attempt(change))

    def _toggle(self, name: str) -> None:
        excluded = set(self._project.settings.excluded_annotators) ^ {name}
        self.reader.drop()
        try:
            with self._window.workspace.changing_project():
                self._project.configure({"excluded_annotators": sorted(excluded)})
        finally:
            self._reload()

    def _save_hours(self) -> None:
        if self.loaded and (page := self.views["Hours"].page):
            self.status.setText(save_hours(self, self._project, page))

    def _save(self) -> None:
        if done := save_report(self._window, self, self.by.currentData(), self.part.scope):
            self.status.setText(done)
