"""Everything that a day holds, with no mouse."""

import json
import shutil

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog, QMessageBox

from making import TRACES, calibrate_starter, make_project, read_lines, suggest, write_lines
from steprail.domain.labels import Note, Review
from steprail.domain.settings import SPECS, Settings
from steprail.project import Project
from steprail.ui.actions.keys_dialog import KeysDialog
from steprail.ui.actions.menus import ACTIONS
from steprail.ui.files.export_dialog import ExportDialog
from steprail.ui.files.import_dialog import ImportDialog
from steprail.ui.files.resegment_dialog import ResegmentDialog
from steprail.ui.files.settings_dialog import SettingsDialog
from steprail.ui.start_screen import StartScreen
from steprail.ui.widgets.progress import ProgressDialog
from systems import kill, link_or_copy


def pick(expert, path):
    def act(dialog):
        expert.target.setText(str(path))
        dialog.accept()

    return QFileDialog, act


def test_from_an_empty_window_to_synced_labels_with_a_real_model(
    sit, tmp_path, starter_model, qtbot, steprail_home
):
    calibrate_starter(steprail_home)
    model = shutil.copy(starter_model, tmp_path / "measured.gguf")
    source, folder = write_lines(tmp_path / "in.jsonl", TRACES[:2]), tmp_path / "sync"
    folder.mkdir()
    expert = sit(None)
    expert.path = tmp_path / "day.steprail"

    def check_the_preview(dialog):
        qtbot.waitUntil(dialog.confirm.isEnabled)
        assert "5 + 4 = 10." in dialog.preview.toPlainText()
        assert dialog.keys["steps_key"].currentText() == "Found: steps"
        assert not expert.path.exists()
        expert.press("Enter")

    done = expert.in_dialog(
        pick(expert, source), (ImportDialog, check_the_preview), pick(expert, expert.path)
    )
    expert.press("Ctrl+I")
    done()
    for words, path in (("choose sync", folder), ("choose a model", model)):
        done = expert.in_dialog(pick(expert, path))
        expert.command(words)
        done()
    qtbot.waitUntil(lambda: "up to date" in expert.workspace.status.judging.text(), timeout=300_000)
    suggested = [expert.sheet(1).suggestion(index) for index in range(3)]
    assert all(0.5 <= it.confidence <= 1 and it.reasoning for it in suggested[:2])
    qtbot.waitUntil(lambda: ", because" in expert.workspace.details.view.toPlainText())

    expert.press("j k Enter " + ("3" if suggested[1].reward == 1 else "1"))
    qtbot.waitUntil(lambda: expert.workspace.status.synced.text() == "Synced", timeout=60_000)
    (record,) = read_lines(folder / "prm_training_data.jsonl")
    assert [(s["index"], s["reward"], s["source"], s["verified"]) for s in record["steps"]] == [
        (0, suggested[0].reward, "ai", True),
        (1, -suggested[1].reward, "human", True),
    ]
    assert json.loads((folder / "agreement.json").read_text("utf-8"))["units"] == 0

    kill(expert.workspace.model.run.tool.worker.pid)
    expert.press("] s Enter")  # New steps give the dead worker something to do.
    qtbot.waitUntil(lambda: "it was killed" in expert.workspace.banner.text())
    expert.press("2")
    expert.window.close()
    last = read_lines(folder / "prm_training_data.jsonl")[1]
    assert [(s["text"], s["reward"]) for s in last["steps"]] == [("$18 / 2 = 9$.", 0)]


def test_a_cancelled_import_leaves_the_project_as_it_was(sit, tmp_path, qtbot):
    expert = sit(make_project(tmp_path))
    many = [{"id": n, "problem": "p", "solution": "One.\n\nTwo."} for n in range(60_000)]

    def start(dialog):
        qtbot.waitUntil(dialog.confirm.isEnabled)
        expert.press("Enter")

    done = expert.in_dialog(
        pick(expert, write_lines(tmp_path / "many.jsonl", many)),
        (ImportDialog, start),
        (ProgressDialog, lambda _: expert.press("Escape")),
    )
    expert.press("Ctrl+I")
    done()
    assert "Cancelled" in expert.workspace.status.message.text()
    assert expert.window.state.project.trace_count() == len(TRACES)
    expert.press("3")
    assert expert.labels(1)[0] == (-1, "typed")


def test_the_import_preview_follows_the_named_encoding(tmp_path, qtbot):
    path = tmp_path / "in.csv"
    path.write_bytes("problem,solution\np,求 x\n".encode("gb18030"))
    dialog = ImportDialog(None, [path], Settings())
    qtbot.addWidget(dialog)
    qtbot.keyClicks(dialog.encoding, "gb18030")
    qtbot.waitUntil(lambda: "求 x" in dialog.preview.toPlainText())
    assert dialog.options().read.encoding == "gb18030"
    dialog.reject()


def test_p_judges_only_the_trace_on_screen(sit, tmp_path, starter_model, steprail_home, qtbot):
    expert = sit(make_project(tmp_path))
    expert.press("] p")
    assert "no model yet" in expert.workspace.status.message.text()
    (steprail_home / "models").mkdir()
    link_or_copy(starter_model, steprail_home / "models" / starter_model.name)
    expert.press("p")
    qtbot.waitUntil(lambda: bool(expert.window.state.sheet.opinions(1)))
    assert "no better than chance" in expert.workspace.banner.text()
    expert.press("Ctrl+.")
    assert [len(expert.sheet(number).suggestions) for number in (1, 2, 3)] == [0, 2, 0]
    expert.press("Shift+P")
    qtbot.waitUntil(lambda: len(expert.sheet(3).suggestions) == 2)


def test_notes_flags_and_verdicts(sit, tmp_path):
    expert = sit(make_project(tmp_path, tags="units", guidelines="Check **every** sum."))
    expert.press("j t 1")
    expert.type("major")
    expert.press("Enter Enter c")
    expert.type("1 3 jk0 A")
    expert.press("Enter r Ctrl+A")
    expert.type("5 + 4 = 9.")
    expert.press("Escape v 2 v 4")
    expert.type("wrong total")
    expert.press("Enter f 1")
    expert.type("unclear")
    expert.press("Enter g")
    sheet = expert.sheet(1)
    assert sheet.note(1) == Note(("units",), "major", "1 3 jk0 A", "5 + 4 = 9.")
    assert sheet.work.review == Review("fail", "wrong total", "flagged", "unclear")
    assert sheet.work.labels == {}
    assert "Check every sum." in expert.workspace.reading.text.text_in_view()
    expert.press("] f 2 Enter [ 1 1 1")
    assert expert.place == (3, 0)  # Past the skipped trace.


def test_a_note_that_is_open_when_the_window_closes_is_kept(sit, tmp_path):
    expert = sit(make_project(tmp_path))
    expert.press("c")
    expert.type("half a ")
    expert.qtbot.waitUntil(lambda: expert.sheet(1).note(0).comment == "half a")
    expert.workspace.steps.setFocus()  # As a click on the step does.
    expert.type("thought")
    expert.window.close()
    assert sit(expert.path).sheet(1).note(0).comment == "half a thought"


def test_split_and_merge_move_no_label(sit, tmp_path):
    records = [{"problem": "p", "steps": ["𝑥 is 1.\r\nSo 😀 holds. Done.", "End."]}]
    expert = sit(make_project(tmp_path, records))

    def texts():
        sheet = expert.sheet(1)
        return [sheet.trace.text_of(step) for step in sheet.steps]

    expert.press("3 1 Home s Tab Enter")
    assert texts() == ["𝑥 is 1.\r\nSo 😀 holds.", "Done.", "End."]
    assert expert.labels(1) == [None, None, (1, "typed")]
    expert.press("j m")
    assert (texts()[1], expert.labels(1)) == ("Done.\n\nEnd.", [None, None])
    expert.press("Ctrl+Z Ctrl+Z")
    assert expert.labels(1) == [(-1, "typed"), (1, "typed")]


def test_search_filters_and_reopening(sit, tmp_path, qtbot):
    path = make_project(tmp_path, [{**t, "level": n % 2} for n, t in enumerate(TRACES)])
    suggest(path, 2, [1, -1])
    expert = sit(path)

    def search(text):
        expert.press("/")
        expert.type(text)
        expert.press("Enter")
        return list(expert.window.state.queue)

    assert (search("面积"), expert.place) == ([3], (3, 0))
    assert search("level=0") == [1, 3]
    assert search("10 level=0") == [1]
    assert search("lev") == []
    expert.press("1 Escape i")
    assert expert.labels(1) == [None] * 3
    assert "level\n0" in expert.workspace.reading.text.text_in_view()
    expert.press("0")
    for key, numbers in (("Alt+2", [2, 3]), ("Alt+3", []), ("Alt+4", [2]), ("Alt+1", [1, 2, 3])):
        expert.saved()
        expert.press(key)
        qtbot.waitUntil(lambda numbers=numbers: list(expert.window.state.queue) == numbers)
    expert.press("] ] j")
    expert.window.close()
    assert sit(path).place == (3, 1)


def test_settings_resegmenting_and_export(sit, tmp_path, qtbot):
    raw = [{"id": name, "problem": "p", "solution": "One. Two.\n\nThree."} for name in "ab"]
    expert = sit(make_project(tmp_path, raw))
    expert.press("1")

    def try_sentences(dialog):
        assert "2 steps" in dialog.preview.toPlainText()
        dialog.form.widgets["strategy"].setFocus()
        expert.type("sentence")
        assert "3 steps" in dialog.preview.toPlainText()
        expert.press("Enter")

    def forbid_neutral(dialog):
        assert {key for form in dialog.forms.values() for key in form.widgets} == {*SPECS} - {
            "questions"
        }
        dialog.forms["Labelling"].widgets["allow_neutral"].setFocus()
        expert.press("Space Enter")

    def choose_trl(dialog):
        dialog.format.setFocus()
        expert.type("trl")
        expert.press("Enter")

    out = tmp_path / "out.jsonl"
    done = expert.in_dialog(
        *((ResegmentDialog, try_sentences), (SettingsDialog, forbid_neutral)),
        *((ExportDialog, choose_trl), pick(expert, out), (QMessageBox, QMessageBox.accept)),
    )
    expert.command("into steps again")
    assert expert.workspace.status.message.text() == "Gave new steps to 1 trace."
    for words in ("settings", "export"):
        expert.command(words)
    done()
    assert [len(expert.sheet(n).steps) for n in (1, 2)] == [2, 3]
    with Project(expert.path) as project:
        assert not project.settings.allow_neutral
    assert read_lines(out) == [
        {"id": "a", "prompt": "p", "completions": ["One. Two."], "labels": [True]}
    ]


def test_a_key_can_be_rebound_for_good(sit, tmp_path):
    expert = sit(make_project(tmp_path))

    def rebind(dialog):
        assert dialog.rows.keys() == ACTIONS.keys()
        row = dialog.rows["label.incorrect"]
        row.treeWidget().setFocus()
        row.treeWidget().setCurrentItem(row)
        expert.press("Enter x Escape")

    done = expert.in_dialog((KeysDialog, rebind))
    expert.press("?")
    done()
    expert.window.close()
    again = sit(expert.path)
    again.press("3 x")
    assert again.labels(1) == [(-1, "typed"), None, None]


def test_no_two_actions_share_a_key():
    keys = [key for action in ACTIONS.values() for key in action.keys]
    assert len(keys) == len(set(keys))


def test_a_dropped_project_opens_and_is_then_offered_at_the_start(sit, tmp_path, qtbot):
    expert, data = sit(None), QMimeData()
    data.setUrls([QUrl.fromLocalFile(make_project(tmp_path))])
    held = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    expert.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *held))
    qtbot.waitUntil(lambda: expert.window.opened is not None)
    expert.press("Ctrl+W")
    assert expert.window.opened is None
    qtbot.waitUntil(lambda: expert.window.findChild(StartScreen).recent.count() == 1)
    expert.press("Enter")
    assert expert.place == (1, 0)


def test_synced_is_not_shown_between_a_save_and_the_news_of_it(sit, tmp_path, qtbot):
    expert, folder = sit(make_project(tmp_path)), tmp_path / "sync"
    workspace = expert.workspace
    folder.mkdir()
    workspace.sync.set_folder(str(folder))
    qtbot.waitUntil(lambda: workspace.status.synced.text() == "Synced")
    with workspace.state.project.db.write():  # The key is dealt with before its label is saved.
        expert.press("1")
    assert workspace.state.saver.flush()
    workspace.model.changed.emit()
    assert workspace.status.synced.text() == "Syncing…"
    qtbot.waitUntil(lambda: workspace.status.synced.text() == "Synced")
    assert len(read_lines(folder / "prm_training_data.jsonl")) == 1
