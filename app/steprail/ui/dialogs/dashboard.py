"""The dashboard, and what an expert may see of their own record."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QSize, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QMenu,
    QPushButton,
    QSizePolicy,
    QTabWidget,
    QWidget,
)

from steprail.domain.errors import SteprailError
from steprail.domain.figures import Link, Page, Text
from steprail.domain.trace import Span
from steprail.project import packs, queue
from steprail.system.worker import Worker, WorkerDied
from steprail.ui.commands import dashboard as commands
from steprail.ui.commands import rulings
from steprail.ui.dialogs.base import Dialog
from steprail.ui.panes.page_view import PageView
from steprail.ui.tasks import Tasks
from steprail.ui.text import label

if TYPE_CHECKING:
    from steprail.ui.window import Window

TABS = ("Progress", "Agreement", "Annotators", "Judges", "Outcome", "Importance")
_WITHOUT_BREAKDOWN = ("Progress", "Annotators")


class _Reader(QObject):
    """Asks `project.report.Reader` in a helper process. A new question ends the one before."""

    failed = Signal(str)

    def __init__(self, window: Window, parent: QObject) -> None:
        super().__init__(parent)
        self.busy = False
        self._path = str(window.desk.project.path.resolve())
        self._worker: Worker | None = None
        self._tasks = Tasks(self)

    def ask(self, then: Callable[[Any], None], method: str, *args: Any) -> None:
        if self.busy:
            self.stop()
        self._worker = worker = self._worker or Worker(
            "dashboard's reader", "steprail.project.report:Reader", self._path
        )
        self.busy = True

        def call() -> Any:
            try:
                return worker.call(method, *args)
            except SteprailError as error:
                return error

        self._tasks.run("read", call, partial(self._answered, then))

    def stop(self) -> None:
        worker, self._worker, self.busy = self._worker, None, False
        if worker:
            worker.kill()
            self._tasks.stop()
            self._tasks = Tasks(self)
            worker.close()

    def _answered(self, then: Callable[[Any], None], answer: Any) -> None:
        self.busy = False
        if isinstance(answer, WorkerDied):
            self.stop()
        if isinstance(answer, SteprailError):
            self.failed.emit(str(answer))
        else:
            then(answer)


class _Pages(Dialog):
    def __init__(self, window: Window, title: str, size: QSize) -> None:
        super().__init__(window, title)
        self.reader = _Reader(window, self)
        self.finished.connect(self.reader.stop)
        self.status = label(name="muted")
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.close_button = _button("Close", self.reject)
        self.resize(size.boundedTo(window.size()))

    def _add_row(self, *widgets: QWidget) -> None:
        row = QHBoxLayout()
        for widget in widgets:
            row.addWidget(widget, widget is self.status)
        self.body.addLayout(row)


class OwnRecord(_Pages):
    def __init__(self, window: Window) -> None:
        super().__init__(window, "What is recorded about me", QSize(680, 720))
        self.view = PageView(window.look)
        self.body.addWidget(self.view)
        self._add_row(self.status, self.close_button)
        self.view.display(Page("", [Text("Reading…", "note")]))
        self.reader.failed.connect(lambda why: self.view.display(Page("", [Text(why, "warning")])))
        self.reader.ask(self.view.display, "own_page", window.desk.labeller.annotator)


class Dashboard(_Pages):
    def __init__(self, window: Window, tab_title: str) -> None:
        super().__init__(window, "Dashboard", QSize(1080, 820))
        self._window, self._project = window, window.desk.project
        self._fresh: set[str] = set()
        self.views = {title: PageView(window.look) for title in TABS}
        self.tabs = QTabWidget(documentMode=True, objectName="pages")
        self.tabs.tabBar().setDrawBase(False)
        for number, (title, view) in enumerate(self.views.items(), 1):
            self.tabs.addTab(view, title)
            self.tabs.setTabToolTip(number - 1, f"Ctrl+{number}")
            view.followed.connect(self._follow)
            view.pointed.connect(self.status.setText)
            go = partial(self.tabs.setCurrentWidget, view)
            QShortcut(QKeySequence(f"Ctrl+{number}"), self).activated.connect(go)
        self.by = QComboBox(maximumWidth=240, accessibleName="Break down by")
        self.by.addItem("Nothing")
        for field in queue.meta_keys(self._project):
            self.by.addItem(field, field)
        self._by_title = label("&Break down by")
        self._by_title.setBuddy(self.by)
        self.people = QPushButton("&Leave out of exports", autoDefault=False)
        self.people.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(self._list_people)
        self._in_a_pack = packs.owner(self._project) is not None
        save = _button("&Save a report…", lambda: window.attempt(self._save))
        self.body.addWidget(self.tabs)
        self.body.addWidget(self.status)
        row = QHBoxLayout()
        for widget in (self._by_title, self.by, self.people):
            row.addWidget(widget)
        row.addStretch()
        row.addWidget(save)
        row.addWidget(self.close_button)
        self.body.addLayout(row)
        self.tabs.setCurrentWidget(self.views[tab_title])
        self.tabs.currentChanged.connect(self._load)
        self.by.currentIndexChanged.connect(self._reload)
        self.reader.failed.connect(self._failed)
        self._load()

    @property
    def title(self) -> str:
        return TABS[self.tabs.currentIndex()]

    @property
    def loaded(self) -> bool:
        return self.title in self._fresh

    def _reload(self) -> None:
        self._fresh.clear()
        self._load()

    def _load(self) -> None:
        title = self.title
        view = self.views[title]
        for widget in (self._by_title, self.by):
            widget.setVisible(self.by.count() > 1 and title not in _WITHOUT_BREAKDOWN)
        self.people.setVisible(title == "Annotators" and not self._in_a_pack)
        if not (self.by.hasFocus() or self.tabs.tabBar().hasFocus()):
            (view.focusWidget() or view).setFocus()
        self.status.setText("" if self.loaded else "Measuring…")
        if not self.loaded:
            if not view.page:
                view.display(Page(title, [Text("Measuring…", "note")]))
            self.reader.ask(partial(self._show, title), "page", title, self.by.currentData())
        elif self.reader.busy:
            self.reader.stop()

    def _show(self, title: str, page: Page) -> None:
        self._fresh.add(title)
        view = self.views[title]
        self.status.clear()
        view.display(page)
        if any(table.links for table in view.tables) and not self.status.text():
            self.status.setText(
                "A click, or Tab and Enter, shows the steps behind a cell or a name."
            )

    def _failed(self, why: str) -> None:
        self.status.clear()
        self._fresh.discard(self.title)
        self.views[self.title].display(Page(self.title, [Text(why, "warning")]))

    def _follow(self, link: Link, title: str) -> None:
        self.status.setText("Finding the steps…")
        self.reader.ask(partial(self._open_steps, title), "steps_behind", link)

    def _open_steps(self, title: str, steps: list[tuple[int, Span]]) -> None:
        if not steps:
            self.status.setText("No step there is disputed.")
            return
        self._window.attempt(partial(rulings.adjudicate, self._window, steps, title))
        self.activateWindow()
        self._reload()

    def _list_people(self) -> None:
        menu, excluded = self.people.menu(), self._project.settings.excluded_annotators
        menu.clear()
        for name in sorted({*self._project.annotators(), *excluded}):
            item = menu.addAction(" ".join(name.split()).replace("&", "&&"))
            item.setCheckable(True)
            item.setChecked(name in excluded)
            change = partial(self._toggle, name)
            item.triggered.connect(lambda _=False, change=change: self._window.attempt(change))

    def _toggle(self, name: str) -> None:
        excluded = set(self._project.settings.excluded_annotators) ^ {name}
        self.reader.stop()
        try:
            with self._window.work.changing_project():
                self._project.configure({"excluded_annotators": sorted(excluded)})
        finally:
            self._reload()

    def _save(self) -> None:
        if done := commands.save_report(self._window, self, self.by.currentData()):
            self.status.setText(done)


def _button(words: str, act: Callable[[], object]) -> QPushButton:
    button = QPushButton(words, autoDefault=False)
    button.clicked.connect(lambda: act())
    return button
