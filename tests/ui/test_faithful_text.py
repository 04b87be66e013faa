"""What is on screen says what the trace says."""

import json
from itertools import product
from pathlib import Path

import pytest
from PySide6.QtGui import QFont, QRawFont, QTextLayout, QTextOption
from PySide6.QtWidgets import QToolTip, QWidget

from making import make_project
from steprail.render.html import render_markdown, render_source
from steprail.ui.widgets.document import Document

PLAIN = json.loads((Path(__file__).parents[1] / "fixtures/imports/plain.jsonl").read_text("utf-8"))
PRINTABLE = [chr(code) for code in range(0x21, 0x7F)]
PAIRS = [a + b for a, b in product(PRINTABLE, repeat=2)]
LONGER = ["2x1", "3 x 4", "<=>", "-->", "<->", "==>", "ffi", "1/2", "12:30", "A-B", "(A)", "1*2"]


def glyphs(layout):
    placed = [
        (position.y(), position.x(), index)
        for run in layout.glyphRuns(0, 99)
        for position, index in zip(run.positions(), run.glyphIndexes(), strict=True)
    ]
    return [index for *_, index in sorted(placed)]


def drawn(text, font):
    layout = QTextLayout(text, font)
    layout.beginLayout()
    layout.createLine()
    layout.endLayout()
    return glyphs(layout)


def substituted(font):
    alone = {char: drawn(char, font)[0] for char in (*PRINTABLE, " ")}
    return [it for it in PAIRS + LONGER if drawn(it, font) != [alone[char] for char in it]]


def document_of(expert, rendered, width=600):
    look = expert.window.look
    document = Document(rendered, expert.workspace.formulas, look, look.reading_font, width, 1)
    document.size()
    return document


@pytest.fixture
def expert(sit, tmp_path):
    return sit(make_project(tmp_path, [PLAIN]))


def test_no_font_of_the_window_substitutes_a_glyph(expert):
    look = expert.window.look
    assert {"=>", "->", "2x1"} <= set(substituted(QFont("Inter")))
    expert.press("c Esc")
    fonts = [look.reading_font, look.evidence_font, look.details_font, look.label_font]
    fonts += [QToolTip.font(), *(it.font() for it in expert.window.findChildren(QWidget))]
    for font in {(it.key(), len(it.featureTags())): it for it in fonts}.values():
        assert substituted(font) == [], font


@pytest.mark.parametrize("form", ["ab {}", "**ab {} c**", "***ab {} c***", "`ab {}`", "## Ab {}"])
def test_nor_does_any_style_of_a_step(expert, form):
    def on_card(text):
        document = document_of(expert, render_markdown(form.format(text), dark=False))
        return glyphs(document.firstBlock().layout())[3 : 3 + len(text)]

    for text in ("2x1", "z=>3", "x->y", "fi", "a!=b", "A:B"):
        assert on_card(text) == [on_card(char)[0] for char in text]


def test_letters_that_look_alike_are_told_apart(expert):
    font = expert.window.look.reading_font
    face = QRawFont.fromFont(font)
    shapes = {char: face.pathForGlyph(drawn(char, font)[0]) for char in "Il10O"}
    corners = {char: shape.elementCount() for char, shape in shapes.items()}
    bar = face.pathForGlyph(drawn("|", font)[0]).elementCount()
    assert min(corners["I"], corners["l"], corners["1"]) > bar
    assert len({corners["I"], corners["l"], corners["1"]}) == 3
    assert len(shapes["0"].toSubpathPolygons()) > len(shapes["O"].toSubpathPolygons())


def test_every_plain_step_reads_as_written(expert):
    for index, step in enumerate(PLAIN["steps"]):
        assert expert.workspace.steps.card(index).document.toPlainText().split() == step.split()


@pytest.mark.parametrize(
    "text",
    [
        "> twice the upper limit is toxic",
        "> .5 mg is toxic\n> $500 is owed",
        "- log(0.01) = 2",
        "- RT ln K = 5 kJ",
        "- (a + b) is the sum",
        "- .5 is the change",
        "# Patients = 5",
        "HLA-B*57:01 and CYP2C19 *2/*3, p < 0.01** and ~5 to ~7 mg",
    ],
)
def test_a_sign_is_not_taken_for_markup(expert, text):
    shown = document_of(expert, render_markdown(text, dark=False)).toPlainText()
    assert shown.split() == text.split()


@pytest.mark.parametrize("last", [r"\nosuch{x}", r"\text{" + "wide " * 30 + "}"])
def test_a_formula_is_typeset_whole_or_not_at_all(sit, tmp_path, last):
    start = r"\frac{1}{2} + \frac{1}{3} + \frac{1}{6} = \frac{3 + 2 + 1}{6} = "
    step = f"${start}{last}$ but ${start}1$"
    expert = sit(make_project(tmp_path, [{"problem": "p", "steps": [step]}]))
    expert.workspace.steps.viewport().repaint()
    expert.qtbot.waitUntil(lambda: not expert.workspace.formulas.busy)
    shown = document_of(expert, render_markdown(step, dark=False), 400).toPlainText()
    assert shown == f"${start}{last}$ but \ufffc\ufffc"


@pytest.mark.parametrize(
    ("unit", "anywhere"), [("x", True), (" !", True), ("1,", True), ("a b", False), ("面", False)]
)
def test_only_a_run_with_no_place_to_wrap_is_wrapped_anywhere(expert, unit, anywhere):
    document = document_of(expert, render_source("Some words " * 900 + unit * 6000))
    mode = document.defaultTextOption().wrapMode()
    assert (mode == QTextOption.WrapMode.WrapAnywhere) == anywhere


def test_a_long_text_keeps_its_lines(expert):
    text = "".join(f"{' ' * (n % 3)}Clause {n} & <b>{chr(10) * (1 + n % 4)}" for n in range(2000))
    document = document_of(expert, render_source(text + "End"))
    assert document.blockCount() > 1
    assert document.toPlainText() == text + "End"


def test_code_and_tables_get_the_whole_width_of_the_card(sit, tmp_path):
    steps = ["Words.", "```python\nx = 1\n```", "| a | b |\n|---|---|\n| 1 | 2 |"]
    expert = sit(make_project(tmp_path, [{"problem": "p", "steps": steps}]))
    expert.press("q")
    expert.qtbot.waitUntil(lambda: expert.workspace.steps.viewport().width() > 800)
    words, *wide = map(expert.workspace.steps.card, range(3))
    assert words.body.right() < words.badge.left()
    for card in wide:
        assert card.body.right() > card.badge.right()
        assert card.body.top() >= card.badge.bottom()


def test_the_problem_and_the_editor_wrap_such_a_run_anywhere_too(sit, tmp_path):
    traces = [{"problem": text, "steps": [text]} for text in ("x" * 9000, "Some words.")]
    expert = sit(make_project(tmp_path, traces))
    for anywhere in (True, False):
        expert.press("r")
        for view in (expert.workspace.problem.view, expert.workspace.prompt.editor):
            mode = view.document().defaultTextOption().wrapMode()
            assert (mode == QTextOption.WrapMode.WrapAnywhere) == anywhere
        expert.press("Esc ]")
