from PySide6.QtGui import QFileOpenEvent

from making import make_project
from steprail.ui.finder import Finder


def test_a_project_double_clicked_in_the_finder_opens(qapp, qtbot, sit, tmp_path):
    path = make_project(tmp_path)
    window = sit(None).window
    finder = Finder(qapp, window)
    qapp.sendEvent(qapp, QFileOpenEvent(str(path)))
    qapp.removeEventFilter(finder)
    qtbot.waitUntil(lambda: window.opened is not None)
    assert window.state.project.path == path
