import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steprail.assist.arithmetic import check
from steprail.domain.trace import joined
from steprail.render.html import PLACE, render_markdown, render_source

MARK = re.compile(r'<span class="false">(.*?)</span>')


def false_claims(text):
    return joined([(it.start, it.end) for it in check(text) if not it.holds])


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("😀\r\n\x07 First 1 + 1 = 2, then 2*3*4 = 25 = 5 * 6.", ["2*3*4 = 25 = 5 * 6"]),
        ("- **Total:** 3 + 4 = **8** pens\n- Done", ["3 + 4 = ", "8"]),
        ("> So 3 + 4\n= 8 in all", ["3 + 4", "= 8"]),
        ("| a | b |\n|---|---|\n| so 9 < 2, then | c |", ["9 < 2"]),
        (r"With $x = 1$, we get $2 \cdot 3 = 7$.", [r"$2 \cdot 3 = 7$"]),
        (
            r"$f(x) + g(x) + h(x) + k(x) = y + z + 100 + 200 = 100 + 200 + 300 = 700$",
            ["= 100 + 200 + 300 ", "= 700$"],
        ),
    ],
)
def test_only_the_false_claim_is_marked(text, marked):
    html, formulas = render_markdown(text, False, false_claims(text))
    runs = [PLACE.sub(lambda it: formulas[int(it[1])].source, run) for run in MARK.findall(html)]
    assert list(map(unescape, runs)) == marked
    assert MARK.sub(r"\1", html) == render_markdown(text, False).html


@given(st.text("12+=<&$*|`\n\r \ufdd4", max_size=20), st.integers(0, 20), st.integers(0, 20))
def test_a_mark_changes_no_character_of_the_source(text, a, b):
    marks = ((min(a, b), max(a, b)),)
    assert MARK.sub(r"\1", render_source(text, marks).html) == render_source(text).html
    assert "\ufdd4" not in render_markdown(text, False, marks).html
