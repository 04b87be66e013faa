"""Take the manual's pictures from the real window. `make pictures` runs it; look at each after."""

import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from random import Random
from typing import Any
from unittest.mock import patch

from PIL import Image, ImageOps
from PySide6.QtCore import QPoint, QRect, Qt, QTimer
from PySide6.QtGui import QKeySequence, QPainter, QPixmap
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QWidget

from steprail.project import Project
from steprail.project.checking.check_project import check_new
from steprail.project.demo import prepare_demo
from steprail.project.importing.files import import_files
from steprail.project.team import dealing, packing
from steprail.system.preferences import Preferences
from steprail.ui.help.manual_dialog import PICTURE_SCALE
from steprail.ui.main_window import MainWindow
from steprail.ui.widgets.progress import ProgressDialog

ROOT = Path(__file__).resolve().parents[1]
GUIDE, DOCS = ROOT / "resources" / "pictures", ROOT / "docs" / "images"
Pictures = Iterator[tuple[str, QPixmap]]


def settle(seconds: float = 1.0) -> None:
    """Background threads need the interpreter, which `QTest.qWait` would keep."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        QApplication.processEvents()
        time.sleep(0.01)


def press(window: QWidget, keys: str) -> None:
    for name in keys.split():
        chord = QKeySequence(name.replace("Enter", "Return"))[0]
        QTest.keyClick(window.focusWidget() or window, chord.key(), chord.keyboardModifiers())
        settle(0.5)


@contextmanager
def opened(path: Path, width: int, height: int, name: str = "ann") -> Iterator[MainWindow]:
    window = MainWindow(name)
    window.unattended = True
    window.resize(width, height)
    window.open(path, with_model=False)
    window.show()
    window.activateWindow()
    settle(2)
    try:
        yield window
    finally:
        window.close()


def area(widget: QWidget) -> QRect:
    return QRect(widget.mapTo(widget.window(), QPoint()), widget.size())


def cards(window: MainWindow, first: int, last: int) -> QPixmap:
    steps = window.workspace.steps
    tops, view = dict(steps.in_view()), area(steps.viewport())
    height = tops[last] + steps.card(last).height - tops[first]
    return window.grab(QRect(view.left(), view.top() + tops[first] - 4, view.width(), height + 8))


def lettered(window: MainWindow, places: list[QPoint]) -> QPixmap:
    picture = window.grab()
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        font = painter.font()
        font.setPixelSize(24)
        font.setBold(True)
        painter.setFont(font)
        painter.setBrush(Qt.GlobalColor.yellow)
        painter.setPen(Qt.GlobalColor.black)
        for letter, place in zip("ABCDE", places, strict=True):
            circle = QRect(place - QPoint(19, 19), place + QPoint(19, 19))
            painter.drawEllipse(circle)
            painter.drawText(circle, Qt.AlignmentFlag.AlignCenter, letter)
    return picture


def dialog(window: MainWindow, action: str, fill: Callable[[Any], object] = id) -> QPixmap:
    """Of the first dialog that the action opens, apart from its progress."""
    taken = []

    def take() -> None:
        top = QApplication.activeModalWidget()
        if isinstance(top, QDialog) and not isinstance(top, ProgressDialog):
            timer.stop()
            fill(top)
            settle(6)
            taken.append(top.grab())
            top.reject()

    timer = QTimer(interval=500)
    timer.timeout.connect(take)
    timer.start()
    window.run(action)
    while not taken:  # A message does not hold up the action that opened it.
        settle()
    return taken[0]


def demo_pack(job: Path, **options: Any) -> Path:
    with Project(prepare_demo(job), write=True) as project:
        check_new(project)
        plan = dealing.plan(project, dealing.DealOptions(["ann"], **options))
        return packing.write_packs(project, plan, Path(job.stem))[0]


def visit(window: MainWindow, trace_id: str) -> None:
    project = window.state.project
    window.state.visit(next(n for n, it in project.numbered() if it.trace.id == trace_id))
    settle()


def for_the_guide() -> Pictures:
    with opened(demo_pack(Path("job.steprail")), 1120, 640) as window:
        parts = window.workspace
        visit(window, "clinical")
        press(window, "1")
        places = [
            area(parts.queue).bottomRight() - QPoint(30, 30),
            area(parts.problem).bottomRight() - QPoint(30, 16),
            area(parts.steps).bottomLeft() + QPoint(-12, -60),
            area(parts.reading).center() + QPoint(130, 0),
            area(parts.status.saved).topLeft() + QPoint(-16, 0),
        ]
        yield "window", lettered(window, places)
        press(window, "Shift+W 1 6 . 2 Enter")
        yield "wrong-words", cards(window, 1, 1)
        press(window, "3 3 1")
        visit(window, "agent")
        press(window, "1 1 W")
        yield "origins", parts.finding.origins.grab()
        press(window, "Escape 3 3")
        visit(window, "gcd")
        press(window, "1 1")
        yield "badges", cards(window, 1, 3)
        Path("E:").mkdir()
        with patch.object(QFileDialog, "getExistingDirectory", return_value="E:"):
            yield "hand-in", dialog(window, "team.hand_in")
    with Project("job.steprail", write=True) as project:
        project.configure({"questions": "medicine"})
    back = {"top_up": True, "send_back": [2], "comment": "Please check step 3 again."}
    with opened(demo_pack(Path("job.steprail"), **back), 1120, 640) as window:
        visit(window, "clinical")
        yield "sent-back", window.grab(QRect(0, 0, 620, area(window.workspace.banner).bottom()))
        press(window, "1 3 Enter")
        yield "question", window.workspace.questions.strip.grab()


def simulated_team() -> Path:
    """Sums, labelled by three programs that each slip now and then."""
    dice, lines = Random(0), []
    for number in range(120):
        steps = []
        for truth in dice.choices([1, 0, -1], [7, 1, 2], k=dice.randint(3, 8)):
            a, b = dice.randint(10, 99), dice.randint(10, 99)
            labels = [
                {
                    "annotator": name,
                    "reward": dice.randint(-1, 1) if dice.random() < slips else truth,
                }
                for name, slips in {"ann": 0.04, "bob": 0.06, "cy": 0.25}.items()
            ]
            steps.append({"text": f"{a} + {b} = {a + b + (truth < 0)}", "labels": labels})
        lines.append({"problem": f"Sums {number}", "steps": steps})
        lines.append({"problem": f"More sums {number}", "steps": [it["text"] for it in steps]})
    for name, part in (("week-1.jsonl", lines[::2]), ("week-2.jsonl", lines[1::2])):
        Path(name).write_text("\n".join(map(json.dumps, part)))
    with Project("team.steprail", create=True) as project:
        import_files(project, [Path("week-1.jsonl"), Path("week-2.jsonl")])
        return project.path


def for_the_light_docs() -> Pictures:
    with opened(prepare_demo(Path("demo.steprail")), 1366, 768) as window:
        press(window, "1 1 Enter Shift+Down Shift+Down 1 + Shift+F 1 Shift+W 1 6 . 2 Enter J")
        yield "light", window.grab()
    with opened(simulated_team(), 1366, 768, "lead") as window:

        def name_them(form: Any) -> None:
            form.names.setText("ann, bob, cy")
            form.resize(1000, 380)

        def turn_to_agreement(dashboard: Any) -> None:
            dashboard.tabs.setCurrentWidget(dashboard.views["Agreement"])
            while not dashboard.loaded:
                settle()

        yield "deal", dialog(window, "team.deal", name_them)
        yield "dashboard", dialog(window, "team.dashboard", turn_to_agreement)


def for_the_dark_docs() -> Pictures:
    with opened(prepare_demo(Path("demo.steprail")), 1366, 768) as window:
        press(window, "Shift+F2 ] ] ] 1 1 W")
        yield "dark", window.grab()


def take(pictures: Callable[[], Pictures], theme: str, folder: Path, ending: str = "") -> None:
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["STEPRAIL_HOME"] = scratch
        Preferences().set(theme=theme)
        for name, picture in pictures():
            picture.save("taken.png")
            with Image.open("taken.png") as image:
                framed = ImageOps.expand(image.convert("RGB"), border=2, fill="grey")
            small = framed.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1000)
            small.save(folder / f"{name}{ending}.png", optimize=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        screen = Path(scratch, "screen.json")
        screen.write_text(json.dumps({"screens": [{"width": 2049, "height": 1200}]}))
        os.environ["QT_SCALE_FACTOR"] = str(PICTURE_SCALE)
        QApplication(["steprail", "-platform", f"offscreen:configfile={screen}"])
    take(for_the_guide, "light", GUIDE)
    take(for_the_guide, "dark", GUIDE, "-dark")
    take(for_the_light_docs, "light", DOCS)
    take(for_the_dark_docs, "dark", DOCS)


if __name__ == "__main__":
    main()
