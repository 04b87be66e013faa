"""Starting the application."""

import gc
import os
import signal
import sys
import time
from pathlib import Path

from steprail.domain.errors import SteprailError
from steprail.system.atomic import never_wait_on_this_thread
from steprail.system.paths import has_display as has_display

try:
    from PySide6.QtCore import QLoggingCategory, QTimer
    from PySide6.QtWidgets import QApplication
except ImportError as error:
    raise SteprailError(
        f"Qt cannot be loaded: {error}. `make setup` installs its libraries."
    ) from error

from steprail.ui.error_dialog import ErrorDialog
from steprail.ui.finder import Finder, open_soon
from steprail.ui.main_window import MainWindow
from steprail.ui.widgets.fitting import show_fitted


def _application() -> QApplication:
    app = QApplication.instance() or QApplication(["steprail"])
    assert isinstance(app, QApplication)
    app.setApplicationName("Steprail")
    app.setDesktopFileName("steprail")  # Wayland finds the icon by it.
    return app


def launch(path: Path | None, annotator: str | None) -> None:
    if not has_display() and not os.environ.get("QT_QPA_PLATFORM"):
        raise SteprailError(
            "There is no display for the window. See `steprail --help` for commands."
        )
    app = _application()
    never_wait_on_this_thread()
    window = MainWindow(annotator)
    ErrorDialog(window).install()
    if path and annotator:  # As a script starts it: errors go to standard error.
        window.open(path, name=annotator)
    else:
        window.show_start()
    show_fitted(window)
    window.activateWindow()
    if path and not annotator:
        open_soon(window, path)
    if sys.platform == "darwin":
        Finder(app, window)

    def quit_unattended(*_: object) -> None:
        window.unattended = True
        QTimer.singleShot(0, app.quit)

    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):  # No system has all four.
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), quit_unattended)
    heartbeat = QTimer(interval=250)  # Python handles signals only while it is running.
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
    tune_interpreter()
    app.exec()
    window.close()


def tune_interpreter() -> None:
    """Keep the collector's and the background threads' pauses well under a frame."""
    gc.freeze()
    gc.enable()
    sys.setswitchinterval(0.0003)


def screenshot(path: Path, annotator: str, picture: Path) -> None:
    """Save a picture of the window without a display."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    QLoggingCategory.setFilterRules("default.warning=false")  # It lists all that it cannot do.
    app = _application()
    window = MainWindow(annotator)
    window.unattended = True
    window.open(path, with_model=False)
    try:
        window.resize(1366, 768)
        window.show()
        deadline = time.monotonic() + 30
        app.processEvents()
        while window.workspace.formulas.busy and time.monotonic() < deadline:
            time.sleep(0.02)
            app.processEvents()
        if not window.grab().save(str(picture)):
            raise SteprailError(f"{picture}: cannot be written.")
    finally:
        window.close()
