"""Choosing the judge's model: a listed one, any GGUF file, or one at an endpoint."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QHeaderView,
    QLineEdit,
    QSizePolicy,
    QTabWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from steprail.assist.endpoint import url_and_key
from steprail.assist.judges import profiles
from steprail.assist.judges.replies import turn
from steprail.assist.models import catalogue, memory
from steprail.assist.models.header import read_header
from steprail.assist.models.listed import CATALOGUE, STARTER, Listed, advice, recommended
from steprail.domain.errors import SteprailError
from steprail.domain.words import size_in_words
from steprail.project import Project
from steprail.project.prelabel import model_choice
from steprail.system import cpu, policy
from steprail.ui.background import Background
from steprail.ui.prelabel.gpu_choice import GpuChoice
from steprail.ui.widgets.dialog import Dialog
from steprail.ui.widgets.layouts import STRETCH, form_layout, hbox, panel, push_button, vbox
from steprail.ui.widgets.plain_text import label, tooltip

if TYPE_CHECKING:
    from steprail.assist.endpoint.client import Endpoint

_COLUMNS = ("Model", "For", "Accuracy", "Memory", "Size", "Licence", "Where")
_NUMBERS = (3, 4)
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class ModelsDialog(Dialog):
    def __init__(self, parent: QWidget, project: Project) -> None:
        super().__init__(parent, "Models")
        self.folder: Path | None = None
        """Where to put a copy of the listed model, instead of using it."""
        self.checkpoint: Path | None = None
        """A Hugging Face folder to make a model of, instead of using one."""
        self._rows: list[tuple[Listed | None, Path | None]] = []
        self._background = Background(self)
        self._probe: Endpoint | None = None
        self.pages = QTabWidget()
        self.pages.setObjectName("pages")
        self.pages.addTab(self._files_page(model_choice.chosen_model(project)), "On this machine")
        endpoint = model_choice.chosen_endpoint(project)
        self.pages.addTab(self._endpoint_page(endpoint), "At an endpoint")
        self.pages.setCurrentIndex(1 if endpoint else 0)
        self.caution = label(name="caution", wrap=True)
        self.add((self.pages, 1), self.caution)
        self.add(label("The deliberate judge", "heading"), self._deliberate_form(project))
        self.add_buttons("Use")
        self.resize(900, 640)
        for signal in (self.pages.currentChanged, self.list.currentItemChanged):
            signal.connect(self._refresh)
        self.url.textChanged.connect(self._refresh)
        self._background.failed.connect(self.tested.setText)
        self.finished.connect(self._stop_testing)
        self._refresh()
        (self.url if self.pages.currentIndex() else self.list).setFocus()

    @property
    def choice(self) -> model_choice.Model | Listed:
        """A listed model that is not here yet has to be downloaded."""
        if self.pages.currentIndex():
            return model_choice.Remote(self.url.text().strip(), self.name.text().strip())
        listed, path = self._row
        chosen = listed if self.folder else path or listed
        assert chosen
        return chosen

    @property
    def _row(self) -> tuple[Listed | None, Path | None]:
        return self._rows[max(0, self.list.currentIndex().row())]

    def accept(self) -> None:
        try:
            if isinstance(choice := self.choice, Path):
                read_header(choice)
            elif isinstance(choice, model_choice.Remote):
                url_and_key.parse(choice.url)
            if name := self.profile.currentData():
                profiles.load(name)
        except SteprailError as error:
            self.folder = None
            self.show_error(str(error))
        else:
            super().accept()

    def _files_page(self, current: Path | None) -> QWidget:
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setObjectName("models")
        self.list.setAccessibleName("Models")
        self.list.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.list.setMinimumHeight(5 * self.fontMetrics().lineSpacing())
        self.list.setHeaderLabels(_COLUMNS)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        for column in _NUMBERS:
            self.list.headerItem().setTextAlignment(column, _RIGHT)
        self.list.itemDoubleClicked.connect(lambda: self.confirm.click())
        for listed in CATALOGUE:
            self._add_row(listed, catalogue.find(listed.file))
        for path in (*catalogue.found(), current):
            if path:
                self._select(path)
        if not current:
            first = CATALOGUE.index(next(iter(recommended().values()), STARTER))
            self.list.setCurrentIndex(self.list.model().index(first, 0))
        self.about = label(wrap=True)
        self.about.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.about.setMinimumHeight(2 * self.about.fontMetrics().lineSpacing() + 2)
        other = push_button("Another model file…", self._pick_file)
        self.save = push_button("Copy to a folder…", self._pick_folder)
        self.save.setToolTip("For a machine with no network, by a stick for instance")
        self.own = push_button("Add a checkpoint…", self._pick_checkpoint)
        self.own.setToolTip("A Hugging Face folder: a chat model, or a process reward model")
        buttons = hbox(other, self.own, self.save, STRETCH)
        self.gpu = GpuChoice()
        advised = label(advice(), "muted", wrap=True)
        layout = vbox(advised, (self.list, 1), self.about, buttons, self.gpu)
        return panel(layout, margins=(0, 4, 0, 0))

    def _endpoint_page(self, current: model_choice.Remote | None) -> QWidget:
        url, name = current or ("", "")
        self.url = QLineEdit(url, placeholderText="http://localhost:8080/v1")
        self.name = QLineEdit(name, placeholderText="Needed if the server has several")
        self.key, self.tested = label(name="muted", wrap=True), label(wrap=True)
        self.test = push_button("Test", self._test)
        testing = QHBoxLayout()
        testing.addWidget(self.test, 0, Qt.AlignmentFlag.AlignTop)
        testing.addWidget(self.tested, 1)
        words = (
            "Any OpenAI-compatible server: llama.cpp, vLLM, Ollama, OpenAI, Anthropic or Gemini. "
            "The setting stays on this machine, and never enters the project's file."
        )
        form = form_layout()
        page = panel(form, margins=(0, 4, 0, 0))
        form.addRow(label(words, "muted", wrap=True))
        form.addRow("URL", self.url)
        form.addRow("Model", self.name)
        form.addRow("Key", self.key)
        form.addRow("", testing)
        return page

    def _deliberate_form(self, project: Project) -> QFormLayout:
        self.profile = QComboBox()
        self.profile.addItem("Whichever suits the model", "")
        chosen = project.local.get("profile", "")
        for name in filter(None, dict.fromkeys((*profiles.available(), chosen))):
            self.profile.addItem(name, name)
        self.profile.setCurrentIndex(self.profile.findData(chosen))
        own = push_button("From a file…", self._pick_profile)
        self.cascade = QCheckBox(
            "Deliberate in the background where the quick judge is under "
            f"{project.settings.doubt_below}% confident"
        )
        self.cascade.setChecked(project.local.get("cascade", False))
        form = QFormLayout()
        form.addRow("Prompt profile", hbox((self.profile, 1), own))
        form.addRow("Cascade", self.cascade)
        return form

    def _add_row(self, listed: Listed | None, path: Path | None) -> None:
        size = size_in_words(catalogue.size_of(path) if path else listed.size if listed else 0)
        where = "Not downloaded" if not path else "On this machine" if path.exists() else "Missing"
        if listed:
            known = listed.title, listed.subjects, listed.evidence, listed.laptop
            cells = *known, size, listed.licence, where
        else:
            cells = path.name[:48] if path else "", "", "", "", size, "", where
        item = QTreeWidgetItem(self.list, cells)
        for column in _NUMBERS:
            item.setTextAlignment(column, _RIGHT)
        for column in range(len(cells)) if path else ():
            item.setToolTip(column, tooltip(str(path)))
        self._rows.append((listed, path))

    def _select(self, path: Path) -> None:
        paths = [it and it.resolve() for _, it in self._rows]
        if path.resolve() not in paths:
            self._add_row(None, path)
            paths.append(path.resolve())
        self.list.setCurrentIndex(self.list.model().index(paths.index(path.resolve()), 0))

    def _pick_file(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Choose a model", "", "Models (*.gguf)")
        if name:
            self._select(catalogue.parts_of(Path(name))[0])
            self.list.setFocus()

    def _pick_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Copy the model to"):
            self.folder = Path(name)
            self.accept()

    def _pick_checkpoint(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Choose the folder that holds the model"):
            self.checkpoint = Path(name)
            super().accept()

    def _pick_profile(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Choose a profile", "", "Profiles (*.toml)")
        if name:
            self.profile.addItem(name, name)
            self.profile.setCurrentIndex(self.profile.count() - 1)

    def _refresh(self) -> None:
        choice, obstacle, warnings = self.choice, "", []
        remote = isinstance(choice, model_choice.Remote)
        self.key.setText("Read from the environment; it is never saved.")
        try:
            if isinstance(choice, model_choice.Remote):
                policy.require("endpoints")
            elif isinstance(choice, Listed):
                policy.require("downloads")
            else:
                cpu.require_for_llama()
        except SteprailError as error:
            obstacle = str(error)
        try:
            warnings = (
                _warning(choice) if isinstance(choice, Listed) else model_choice.warnings(choice)
            )
            if isinstance(choice, model_choice.Remote):
                self.key.setText(url_and_key.parse(choice.url).key_advice)
        except SteprailError:
            pass  # The URL is still being typed.
        self.about.setText(_about(*self._row))
        self.gpu.show_for(self._row[1])
        self.caution.setText(obstacle or " ".join(warnings))
        self.caution.setVisible(bool(self.caution.text()))
        self.confirm.setText("Download and use" if isinstance(choice, Listed) else "Use")
        self.confirm.setEnabled(not obstacle and bool(self.url.text() or not remote))
        self.test.setEnabled(self.confirm.isEnabled())
        self.save.setEnabled(bool(self._row[0]) and not (obstacle and isinstance(choice, Listed)))
        self.tested.clear()
        self.show_error("")

    def _test(self) -> None:
        """Sends a greeting, and no trace."""
        from steprail.assist.endpoint.client import Endpoint

        def greet() -> str:
            with closing(probe):
                (reply,) = probe.chat([turn("user", "Hello.")], 16, logprobs=True, think=False)
            lacking = ", without log-probabilities: its verdicts will have no confidence"
            return f"{probe.name} replied{'' if reply.tokens else lacking}."

        if self._probe:
            self._probe.interrupt()
        try:
            probe = self._probe = Endpoint(self.url.text(), self.name.text())
        except SteprailError as error:
            self.tested.setText(str(error))
        else:
            self.tested.setText("Asking…")
            self._background.run("test", greet, self.tested.setText)

    def _stop_testing(self) -> None:
        if self._probe:
            self._probe.interrupt()
        self._background.stop()


def _warning(listed: Listed) -> list[str]:
    warning = model_choice.STARTER_WARNING if listed is STARTER else memory.warning(listed.memory)
    return [warning] if warning else []


def _about(listed: Listed | None, path: Path | None) -> str:
    """The starter has a warning instead."""
    if not listed or listed is STARTER:
        return ""
    if path or not listed.source.convert_to:
        return listed.about
    download, room = size_in_words(listed.download_size), size_in_words(listed.room)
    return f"{listed.about} The download is {download}, and converting it needs {room} free."
