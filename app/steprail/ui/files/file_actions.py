"""Opening, filling, setting up and exporting a project."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QFileDialog

from steprail.domain.settings import Settings
from steprail.domain.words import counted
from steprail.project.project import SUFFIX
from steprail.project.team.packs import merges_into
from steprail.ui.prelabel.model_actions import use_model
from steprail.ui.team.pack_actions import merge_files
from steprail.ui.widgets.plain_text import tell
from steprail.ui.widgets.progress import with_progress
from steprail.ui.widgets.project_paths import ask_existing_project, ask_project_path
from steprail.ui.window import Window

_CANCELLED = "Cancelled. The project is as it was."


def change_annotator(window: Window) -> None:
    path = window.state.project.path
    if (name := window.ask_annotator()) and window.close_project():
        window.annotator = name
        window.open(path, name=name)


def new_project(window: Window, name: str = "untitled") -> bool:
    """Choosing a project that exists opens it. Nothing is ever replaced.

    It is not offered beside the client's file, which may be on a stick that goes to the experts.
    """
    folder = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    start = Path(folder) if folder and Path(folder).is_dir() else Path.home()
    path = ask_project_path(window, "New project", start / f"{name}{SUFFIX}")
    return path is not None and window.open(path, create=True)


def open_project(window: Window) -> None:
    if path := ask_existing_project(window):
        window.open(path)


def take_files(window: Window, paths: Sequence[Path]) -> None:
    """Files that were dropped on the window, or given to it: a project, a model or traces."""
    suffix = paths[0].suffix.lower()
    if suffix == SUFFIX and window.opened and merges_into(window.state.project, paths[0]):
        merge_files(window, paths)
    elif suffix == SUFFIX:
        window.open(paths[0])
    elif suffix == ".gguf" and window.opened:
        use_model(window, paths[0])
    else:
        _import(window, paths)


def import_traces(window: Window) -> None:
    names, _ = QFileDialog.getOpenFileNames(window, "Import traces")
    if names:
        _import(window, [Path(name) for name in names])


def import_folder(window: Window) -> None:
    if name := QFileDialog.getExistingDirectory(window, "Import a folder"):
        _import(window, [Path(name)])


def _import(window: Window, paths: Sequence[Path]) -> None:
    from steprail.project.importing.files import import_files
    from steprail.ui.files.import_dialog import ImportDialog

    dialog = ImportDialog(window, paths, window.state.settings if window.opened else Settings())
    options = dialog.options() if dialog.ask() else None
    if not options or not (window.opened or new_project(window, paths[0].stem)):
        return
    work = partial(import_files, window.state.project, paths, options)
    report = window.workspace.change("Importing", work)
    if report and (report.notices or report.skipped):
        notices = "\n\n".join([report.summary, *report.notices[:5]])
        tell(window, "Imported", notices, "\n".join(report.notices[5:] + report.skipped))
    window.state.said.emit(report.summary if report else _CANCELLED)


def export(window: Window) -> None:
    from steprail.project.exporting import files as exporting
    from steprail.ui.files.export_dialog import ExportDialog

    project = window.state.project
    window.workspace.flush()
    dialog = ExportDialog(window, project)
    if not dialog.ask():
        return
    work = partial(exporting.export, project, dialog.out, dialog.options())
    if report := with_progress(window, "Exporting", work):
        behind = "\n\n".join(f"{notice}\n{', '.join(ids)}" for notice, ids in report.ids.items())
        tell(window, "Exported", "\n\n".join([report.summary, *report.notices]), behind)


def choose_sync(window: Window) -> None:
    """Another folder may be the client's, so it starts without real names or gold."""
    sync = window.workspace.sync
    if folder := QFileDialog.getExistingDirectory(window, "Sync folder", sync.folder):
        if Path(folder) != Path(sync.folder):
            window.state.project.local.set(sync_internal=False, sync_with_gold=False)
        sync.set_folder(folder)


def choose_what_is_synced(window: Window) -> None:
    from steprail.project.sync import folder as syncing
    from steprail.ui.files.sync_dialog import SyncDialog

    project, sync = window.state.project, window.workspace.sync
    dialog = SyncDialog(window, project)
    if dialog.ask():
        syncing.remember(project, sync.folder, dialog.options())
        sync.touch()


def resegment(window: Window) -> None:
    from steprail.project.importing import resegment as use_case
    from steprail.ui.files.resegment_dialog import ResegmentDialog

    project = window.state.project
    window.workspace.flush()
    example = use_case.example(project, window.state.number)
    if not example:
        why = "each has labels, is in a pack or came as a list of steps."
        tell(window, "Cut into steps again", f"No trace can be cut again: {why}")
        return
    dialog = ResegmentDialog(window, example, project.settings)
    if dialog.ask():
        work = partial(use_case.resegment, project, dialog.form.changes())
        count = window.workspace.change("Cutting", work)
        window.state.said.emit(
            _CANCELLED if count is None else f"Gave new steps to {counted(count, 'trace')}."
        )


def settings(window: Window) -> None:
    from steprail.ui.files.settings_dialog import SettingsDialog

    project = window.state.project
    dialog = SettingsDialog(window, project.settings)
    if dialog.ask() and (changes := dialog.changes()):
        window.workspace.change("Saving settings", lambda _: project.configure(changes))


def show_keys(window: Window) -> None:
    from steprail.ui.actions.keys_dialog import KeysDialog

    groups = {
        menu.replace("&", ""): {a.id: a.title for a in actions}
        for menu, actions in window.menus.items()
    }
    KeysDialog(window, groups, window.keymap).ask()
