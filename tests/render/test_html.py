import json
import re
import subprocess
import sys
import time
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument

from steprail.domain.trace import Kind
from steprail.render.html import Rendered, render_markdown, render_source, render_step, style_sheet

pytestmark = pytest.mark.usefixtures("qapp")


def document(rendered: Rendered) -> QTextDocument:
    result = QTextDocument()
    result.setDefaultStyleSheet(style_sheet(False))
    result.setHtml(rendered.html)
    return result


def read(rendered: Rendered) -> str:
    """What Qt shows, with each formula's source in the place of its picture."""
    sources = iter(formula.source for formula in rendered.formulas)
    return re.sub("\ufffc", lambda _: next(sources), document(rendered).toPlainText())


def markdown(text: str) -> Rendered:
    return render_markdown(text, dark=False)


def call(text: str) -> str:
    return read(render_step(text, Kind.TOOL_CALL, dark=True))


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 and 2**3**4 and (a)*(b)*(c) and a * b * c",
        "a_1 + ... + b_2 and __init__ and f(*args, **kwargs)",
        "<<3*4=12>>12\n#### 18",
        "# of apples = 5",
        "$3 and $4",
        "10\n- 5\n+ 2\n= 7",
        ">= 5\n> 4",
        "x\n===",
        "<b>bold</b> &amp; <img src='a.png'> <!-- hidden -->",
        "[text](page.html) ![alt](a.png)\n[name]: target",
        "if x:\n    y = 1",
        "a|b\n-|-\n|x| = 1|2|3",
        r"C:\temp\_a \{1\} ~~5~~ and \boxed{}",
    ],
)
def test_text_that_only_looks_like_markup_keeps_every_character(text):
    rendered = markdown(text)
    assert read(rendered) == text
    assert not rendered.formulas
    assert not re.search("<(img|a|b|i)[ >]", rendered.html)


def test_emphasis_headings_and_code():
    rendered = markdown("## Plan\n**Step 1:** use *both* `a*b*c`，**答案**是")
    assert read(rendered) == "Plan\nStep 1: use both a*b*c，答案是"
    for part in ("<b>Step 1:</b>", "<i>both</i>", "<b>答案</b>", "<code>a*b*c</code>"):
        assert part in rendered.html


def test_lists_keep_their_numbers_and_possible_signs():
    shown = read(markdown("3. three\n3. again\n7) seven\n   - inner\n   - 2 apples\n#### 18"))
    assert shown == "3.  three\n3.  again\n7)  seven\n•  inner\n-  2 apples\n#### 18"


def test_a_table_cell_may_hold_math_with_bars():
    rendered = markdown("| a | $|x|$ |\n|---|---|\n| 1 | 2 |")
    assert rendered.html.count("<td") == 2
    assert [formula.tex for formula in rendered.formulas] == ["|x|"]


def test_every_way_to_write_math():
    text = r"$a*b*c$ \(d\) \boxed{\frac{1}{2}} $$e$$ \[f\] \begin{cases}g\end{cases}"
    assert [formula[:2] for formula in markdown(text).formulas] == [
        ("a*b*c", False),
        ("d", False),
        (r"\boxed{\frac{1}{2}}", False),
        ("e", True),
        ("f", True),
        (r"\begin{cases}g\end{cases}", True),
    ]


def test_display_math_has_its_own_line():
    assert read(markdown(r"So \[x\]. Then")) == "So\n\\[x\\].\nThen"


def test_quote_marks_are_not_part_of_a_quoted_formula():
    assert [formula.tex for formula in markdown("> $$\n> a + b\n> $$").formulas] == ["a + b"]


def test_long_formulas_split_only_at_top_level_relations():
    source = r"\[ \sum_{i=1}^{100} a_i b_i \not= \left( x + y + z = 1 \right) = 12345 + 6 \]"
    formulas = markdown(source).formulas
    assert [formula.tex for formula in formulas] == [
        r"\sum_{i=1}^{100} a_i b_i \not= \left( x + y + z = 1 \right)",
        "{}= 12345 + 6",
    ]
    assert "".join(formula.source for formula in formulas) == source


@pytest.mark.parametrize("tail", [r"\over 2", r"\\ x", r"\quad"])
def test_no_split_changes_what_a_formula_means(tail):
    formulas = markdown(f"$$ 1234567890 + 1234567890 + 1234567890 {tail} $$").formulas
    assert len(formulas) == 1


def test_fenced_code_is_coloured_and_exact():
    code = "def f(x):\n    return '$a$' < x  # **b**"
    rendered = markdown(f"```python\n{code}\n```")
    assert read(rendered) == f"python\n{code}"
    assert "color:" in rendered.html


def test_direction_is_decided_for_each_paragraph():
    shown = document(markdown("$x$ הוא הפתרון\n\nSo it is."))
    assert shown.firstBlock().blockFormat().layoutDirection() == Qt.LayoutDirection.RightToLeft
    assert shown.lastBlock().textDirection() == Qt.LayoutDirection.LeftToRight


def test_source_is_exact_and_control_characters_show():
    assert (
        read(render_source("  **a**\n\n$b$ <c>\x0crac\u202e")) == "  **a**\n\n$b$ <c>␌rac⟨U+202E⟩"
    )


def test_arguments_keep_their_types_and_digits():
    assert call('pay({"id": "7", "sum": 1.10})') == 'pay\n  id: "7"\n  sum: 1.10'


@pytest.mark.parametrize("text", ['f({"a": 1, "a": 2})', "f({bad", "Action 1: Search[<x>]", "ls *"])
def test_other_calls_are_shown_as_written(text):
    assert call(text) == text


@pytest.mark.parametrize("keys", [("old_string", "new_string"), ("old_str", "new_str")])
def test_an_edit_is_a_diff(keys):
    arguments = {"path": "a.py", keys[0]: "same\nold", keys[1]: "same\n  new"}
    shown = call(f"edit({json.dumps(arguments)})")
    assert shown.endswith("\n  same\n- old\n+   new")
    assert "a.py" in shown


def test_patches_and_shell_edits_are_diffs():
    html = render_step('apply({"patch": "@@ x\\n-a\\n+b"})', Kind.TOOL_CALL, dark=False).html
    assert re.findall(r'class="(added|removed)"', html) == ["removed", "added"]
    assert call("edit 1:5\nx = 1\nend_of_edit") == "edit 1:5\n- (lines 1 to 5)\n+ x = 1"


@pytest.mark.parametrize("text", ["# a\n- **b** $c$", '{"price": 1.50, "名": [1e999]}', "[" * 5000])
def test_observations_are_never_markdown(text):
    assert read(render_step(text, Kind.OBSERVATION, dark=False)) == text


@pytest.mark.parametrize(
    "unit", ["**a ", "$a ", "\\boxed{", "```a\n", "> ab ", "-|", "\\begin{cases}"]
)
def test_repeated_openers_are_quick(unit):
    start = time.process_time()
    markdown("- ab\n" + unit * (49_000 // len(unit)) + "x")
    assert time.process_time() - start < 1.5


def test_importing_loads_nothing_heavy():
    script = (
        "import sys, steprail.render.html, steprail.render.math;"
        "print({'PySide6', 'ziamath', 'pygments', 'markdown_it'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


FRAGMENTS = [
    *("$", "$$", "\\(", "\\)", "\\[", "\\]", "\\boxed{", "{", "}", "`", "```", "*", "**", "_"),
    *("\n", "\n\n", " ", "    ", "- ", "1. ", "> ", "# ", "|", "\n|-|-|\n", "---", "<", "&", "="),
    *("word", "x", "42", "שלום", "答案", "\ufdd0", '<img src="formula:0">'),
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
def test_no_letter_digit_or_relation_is_lost_and_formulas_are_in_order(text):
    rendered = markdown(text)
    numbers = re.findall(r'<img src="formula:(\d+)">', rendered.html)
    assert numbers == [str(i) for i in range(len(rendered.formulas))]
    assert not Counter(re.findall(r"[^\W_]|[=<&]", text)) - Counter(read(rendered))
