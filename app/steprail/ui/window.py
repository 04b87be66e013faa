"""The main window: menus, the one dispatcher of keys, and opening and closing a project."""

import sys
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction, QCloseEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QInputDialog, QLineEdit, QMainWindow

from steprail.domain.errors import SteprailError
from steprail.domain.label_actions import Refused
from steprail.domain.words import counted
from steprail.project import Project
from steprail.project.team.packs import owner
from steprail.system.preferences import Preferences
from steprail.ui.actions.action import Action, Needs
from steprail.ui.actions.keymap import Keymap
from steprail.ui.labelling.input_bar import Choice
from steprail.ui.labelling.state import LabellingState
from steprail.ui.look import Look
from steprail.ui.recovery.replaced_file import in_focus, needs_reopening
from steprail.ui.start_screen import StartScreen, app_icon, remember_project
from steprail.ui.widgets.plain_text import tell
from steprail.ui.workspace import Workspace

_WHILE_TYPING = ("project.", "help.", "view.zoom", "queue.", "find.")
"""Actions whose Ctrl or Alt keys still work while a text field has the keyboard."""
_SERVICES_DELAY_MS = 300
"""Background work starts after the first step is on screen."""
_LOOK_MS = 500


class Window(QMainWindow):
    """The features build on it, so it imports none of their actions: `MainWindow` adds them."""

    project_opened = Signal()
    acted = Signal(str)
    """The action with this id has run, and was not refused."""

    def __init__(self, menus: Mapping[str, Sequence[Action]], annotator: str | None) -> None:
        super().__init__()
        self.menus = menus
        self.by_id = {action.id: action for actions in menus.values() for action in actions}
        self.annotator = annotator
        self.look: Look = Look(self)
        self.keymap = Keymap({action.id: action.keys for action in self.by_id.values()}, self)
        self.opened: Workspace | None = None
        self.unattended = False
        """The system is closing the window, and nobody is there to answer a question."""
        self._held_keys = deque[QKeyEvent]()
        self._looking = QTimer(self, interval=_LOOK_MS)
        self._looking.timeout.connect(self._reopen_if_idle)
        self._looking.start()
        self._items: dict[str, QAction] = {}
        for title, actions in menus.items():
            menu = self.menuBar().addMenu(title)
            menu.aboutToShow.connect(self._refresh_menus)
            for action in actions:
                if action.opens_group:
                    menu.addSeparator()
                self._items[action.id] = item = menu.addAction(action.title)
                item.triggered.connect(lambda _=False, name=action.id: self.run(name))
        self.setWindowIcon(app_icon())
        self.setMinimumSize(640, 400)  # Or a tall field could push the window off the screen.
        self.resize(1366, 860)

    @property
    def workspace(self) -> Workspace:
        assert self.opened
        return self.opened

    @property
    def state(self) -> LabellingState:
        return self.workspace.state

    def explain(self, error: SteprailError) -> None:
        raise NotImplementedError

    def may_leave_unsaved(self) -> bool:
        raise NotImplementedError

    def join_pack(self, pack: Path) -> None:
        raise NotImplementedError

    def ask_annotator(self) -> str | None:
        last = Preferences().get("annotator", "")
        name, accepted = QInputDialog.getText(
            self,
            "Who is labelling?",
            "Your name, as it will stand on your labels and rulings:",
            text=last,
        )
        if not accepted or not name.strip():
            return None
        Preferences().set(annotator=name.strip())
        return name.strip()

    def show_start(self) -> None:
        start = StartScreen()
        start.requested.connect(self.run)
        start.chosen.connect(lambda path: self.attempt(partial(self.open, path)))
        self.setCentralWidget(start)
        self.setWindowTitle("Steprail")
        start.setFocus()

    def open(
        self, path: Path, create: bool = False, with_model: bool = True, name: str | None = None
    ) -> bool:
        """False if the person backed out. After an error the old project is still open.

        A pack opens as its own annotator, unless `name` insists on another.
        """
        if self.opened and self.state.project.path.resolve() == path.resolve():
            return True
        if create and not (name or self._who()):
            return False
        project = Project(path, write=True, create=create)
        try:
            name = name or owner(project) or self._who()
            if not name or not self._leave():
                project.close()
                return False
            self.opened = workspace = Workspace(project, name, self.look, self.keymap.shown)
        except BaseException:
            project.close()
            raise
        self._held_keys.clear()
        workspace.state.reading.done.connect(self._pass_held_keys)
        workspace.state.reading.failed.connect(self._drop_held_keys)
        workspace.steps.requested.connect(self.run)
        workspace.packs.joining.connect(self.join_pack)
        self.keymap.changed.connect(workspace.details.refresh_hints)
        self.setCentralWidget(workspace)
        self.setWindowTitle(f"{path.stem} · Steprail")
        workspace.state.resume()
        self.project_opened.emit()
        workspace.setFocus()
        workspace.background.run("recent", partial(remember_project, path))
        QTimer.singleShot(
            _SERVICES_DELAY_MS, workspace, partial(workspace.start_services, with_model)
        )
        return True

    def _who(self) -> str | None:
        self.annotator = self.annotator or self.ask_annotator()
        return self.annotator

    def close_project(self) -> bool:
        left = self._leave()
        if left:
            self.show_start()
        return left

    def allowed(self, action: Action) -> bool:
        workspace = self.opened
        if action.needs is Needs.NOTHING or not workspace:
            return action.needs is Needs.NOTHING
        if action.needs is Needs.PROJECT:
            return True
        return bool(workspace.state.number) and (
            action.needs is Needs.TRACE or workspace.steps_visible
        )

    def run(self, action_id: str) -> None:
        action, before = self.by_id[action_id], self.opened and in_focus(self.state)
        if self._reopen_if_replaced() and before != (self.opened and in_focus(self.state)):
            if self.opened:
                self.state.said.emit(
                    "Another copy of the file has arrived. Look again, and repeat the key."
                )
        elif self.allowed(action):
            if self.opened:
                self.opened.prompt.finish()
            self.attempt(partial(self._act, action))
        elif self.opened and self.state.number:
            self.state.said.emit(
                f"The steps are hidden: {self.keymap.shown('view.outcome')} shows them."
            )

    def _act(self, action: Action) -> None:
        action.run(self)
        self.acted.emit(action.id)

    def attempt(self, act: Callable[[], object]) -> None:
        """A refusal is a line in the status bar, since no labelling key may open a dialog."""
        try:
            act()
        except Refused as refusal:
            self.state.said.emit(str(refusal))
        except SteprailError as error:
            self.explain(error)

    def show_palette(self) -> None:
        choices = [
            Choice(
                action.title, partial(self.run, action.id), self.keymap.shown(action.id, every=True)
            )
            for action in self.by_id.values()
            if self.allowed(action)
        ]
        self.workspace.prompt.choose("Find a command", choices, numbered=False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Every key that no widget took arrives here."""
        if self.opened and self.state.reading.waiting:
            self._held_keys.append(event.clone())
            return
        prompt = self.opened.prompt if self.opened else None
        prompting = prompt and not prompt.isHidden()
        if (
            prompt
            and prompting
            and (field := prompt.focusProxy())
            and field is not self.focusWidget()
        ):
            field.setFocus()  # A click took the keyboard away, but the key is still meant for it.
            QApplication.sendEvent(field, event)
            return
        action = self.by_id.get(self.keymap.action_for(event) or "")
        labelling = self.opened and not prompting and not self._is_typing()
        if labelling and self.workspace.questions.take(event, action.id if action else ""):
            return
        if not action or (event.isAutoRepeat() and not action.repeats):
            return
        if prompting or self._is_typing():
            chord = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
            if not (event.modifiers() & chord and action.id.startswith(_WHILE_TYPING)):
                return
        self.run(action.id)

    def _is_typing(self) -> bool:
        finding = self.opened and self.opened.finding.has_keyboard
        return bool(finding) or isinstance(self.focusWidget(), QLineEdit)

    def _pass_held_keys(self) -> None:
        """Those that came while a move waited for the file. They are meant for where it led."""
        while self._held_keys and self.opened and not self.state.reading.waiting:
            QApplication.sendEvent(self.focusWidget() or self, self._held_keys.popleft())

    def _drop_held_keys(self, cause: str) -> None:
        if self._held_keys:
            tell(
                self,
                "Steprail",
                f"{cause} Your last {counted(len(self._held_keys), 'key')} did nothing.",
            )
        self._held_keys.clear()

    def _reopen_if_idle(self) -> None:
        workspace = self.opened
        busy = not workspace or workspace.queue.model.frozen or QApplication.activeModalWidget()
        # What is being typed in a field would otherwise go on as labelling keys.
        if workspace and not busy and not self._is_typing() and workspace.prompt.isHidden():
            self._reopen_if_replaced()

    def _reopen_if_replaced(self) -> bool:
        """Opening puts back what an older copy lacks, and shows what a newer one holds."""
        workspace = self.opened
        if not workspace or not needs_reopening(workspace.state):
            return False
        workspace.prompt.finish()
        state, queue = workspace.state, workspace.queue
        terms = queue.search.text(), queue.filter.currentText()
        if not state.saver.put_aside():
            return False
        self.opened = None
        workspace.shut_down(sync=False)
        self.show_start()
        self.attempt(partial(self.open, state.project.path, name=state.labeller.annotator))
        if self.opened:
            self.workspace.queue.carry_over(*terms)
            self.state.return_to(state.sheet.trace.key, state.index)
            self.state.said.emit("Another copy of the file took its place, and is now on screen.")
        return True

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self._leave(hide=True))

    def _leave(self, hide: bool = False) -> bool:
        workspace = self.opened
        if not workspace:
            return True
        workspace.prompt.finish()
        if self.unattended:
            workspace.state.saver.put_aside()
            workspace.state.saver.flush()
        elif not workspace.flush() and not self.may_leave_unsaved():
            return False
        if hide:
            self.hide()  # The last sync may take a while.
        self.opened = None
        workspace.shut_down()
        if workspace.sync.error:
            words = (
                f"Your labels are saved, but the sync folder is behind. {workspace.sync.error}\n\n"
                "It catches up when you next open the project."
            )
            if self.unattended:
                print(f"steprail: {words}", file=sys.stderr)
            elif hide:
                self.show_start()
                self.show()
                tell(self, "Steprail", words).exec()
            else:
                tell(self, "Steprail", words)
        return True

    def _refresh_menus(self) -> None:
        for name, item in self._items.items():
            item.setText(f"{self.by_id[name].title}\t{self.keymap.shown(name)}")
            item.setEnabled(self.allowed(self.by_id[name]))
