"""Chemistry, quantities, physics, colour, rules and CJK, against the same in plain LaTeX."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from steprail.render.html import render_markdown
from steprail.render.math import Typesetter
from steprail.render.report_text import Prose
from steprail.render.style import INKS
from steprail.system.paths import bundled
from systems import not_on_windows

typeset = Typesetter().typeset
_MARK = re.compile(r'translate\(\S+ (\S+)\) scale\((\S+)\)"[^>]* d="([^"]*)"')


def reading(tex):
    """Each shape in order, with its size and whether it is above or below the baseline."""
    picture = typeset(tex, False)
    assert picture, tex
    baseline = picture.height - picture.depth
    return [
        (path, scale, (float(y) < baseline - 0.1) - (float(y) > baseline + 0.1))
        for y, scale, path in _MARK.findall(picture.svg.decode())
    ]


@pytest.mark.parametrize(
    ("short", "plain"),
    [
        (r"\ce{2H2 + O2 -> 2H2O(l)}", r"\rm 2H_2 + O_2 \xrightarrow{} 2H_2O(l)"),
        (r"\ce{MnO4- + 8H+ + 5e-}", r"\rm MnO_4{}^- + 8H^+ + 5e^-"),
        (r"\ce{[Cu(NH3)4]^2+ + OH-(aq)}", r"\rm [Cu(NH_3)_4]^{2+} + OH^-(aq)"),
        (r"\ce{CuSO4.5H2O}", r"\rm CuSO_4 \cdot 5H_2O"),
        (r"\ce{CH3-CH=CH-C#N}", r"\rm CH_3-CH=CH-C\equiv N"),
        (r"\ce{^{227}_{90}Th+}", r"\rm {}^{227}_{90}Th^+"),
        (r"\ce{1/2O2 + BaSO4 v}", r"\rm \frac12 O_2 + BaSO_4 \downarrow"),
        (r"\ce{A <=>[H2O][\Delta] B}", r"\rm A \xrightleftharpoons[\Delta]{H_2O} B"),
        (r"\ce{C_nH_{2n+2}}", r"\mathrm{C}_n\mathrm{H}_{2n+2}"),
        (r"\text{of \ce{CO2}}", r"\rm of CO_2"),
        (r"\pu{-1.2e3 J K-1 mol-1}", r"\rm -1.2 \times 10^3 J K^{-1} mol^{-1}"),
        (r"\pu{9.81 m/s2}", r"\rm 9.81 m/s^2"),
        (r"\qty{-2220}{\kilo\joule\per\mole}", r"\rm -2220 kJ mol^{-1}"),
        (r"\si{\joule\per\square\metre\second\cubed}", r"\rm J m^{-2} s^3"),
        (r"\SI{5.0 +- 0.2}{\micro g/mL}", r"\rm (5.0 \pm 0.2) \mu g/mL"),
        (r"\num{1,234e-3}\unit{kg.m^2}", r"\rm 1,234 \times 10^{-3} kg \cdot m^2"),
        (r"\braket{a}{b}", r"\left\langle a \middle| b \right\rangle"),
        (r"\expval{H}{n}", r"\braket{n|H|n}"),
        (r"\ket{0}\bra{1}", r"\left|0\right\rangle \left\langle 1\right|"),
        (r"\dv[2]{x}{t}", r"\frac{\mathrm{d}^2 x}{\mathrm{d} t^2}"),
        (r"\pdv{f}{x}{y}", r"\frac{\partial^2 f}{\partial x \, \partial y}"),
        (r"\pdv{x} f", r"\frac{\partial}{\partial x} f"),
    ],
)
def test_it_reads_as_the_plain_latex_does(short, plain):
    assert reading(short) == reading(plain)


UNSURE = r"""
\ce{Fe3+} \ce{[Ca2+]} \ce{SO42-} \ce{[Fe(CN)6]3-} \ce{H2+O2} \ce{-CH2-} \ce{Fe0.95O} \ce{H^3HO}
\ce{A-->B} \ce{A<--B} \ce{2+} \pu{(m)2} \ce{A<=>>B}
\ce{\bond{~}} \ce{H2O \pu{5cmH2O} \pu{2L.O2} \pu{1kJ//mol} \pu{1-5mg}
\SI[round-mode=places]{1.25}{m} \si{\kilo} \si{\metre\per} \si{\furlong} \qty(a+b) \braket{a}
\pdv{f}{x,y} \pdv[2]{f}{x}{y} \dv*{f}{x} \textcolor{white}{x} \color[rgb]{1,1,1}x
\num{1x2} \begin{array}{c}1\\\cline{1-2}\end{array}
"""


@pytest.mark.parametrize("tex", [*UNSURE.split(), r"\expval{x}{" * 30 + "y" + "}" * 30])
def test_what_has_two_readings_stays_source(tex):
    assert typeset(tex, False) is None


def test_every_formula_of_the_chemistry_case_is_typeset():
    trace = json.loads(
        (Path(__file__).parents[1] / "fixtures/imports/chem.jsonl").read_text("utf-8")
    )
    formulas = render_markdown("\n".join([trace["problem"], *trace["steps"]]), False).formulas
    assert formulas
    assert [it.tex for it in formulas if not typeset(it.tex, it.display)] == []


def test_chemistry_and_quantities_need_no_delimiters():
    text = r"Add \SI{5}{\gram} of \ce{Ca^{2+}}, not `\ce{K}` or \ce{Na"
    found = [it.tex for it in render_markdown(text, False).formulas]
    assert found == [r"\SI{5}{\gram}", r"\ce{Ca^{2+}}"]


def test_a_colour_lasts_to_the_end_of_its_group():
    svg = typeset(r"a {b \color{red} c \textcolor{blue}{d} e} f", False).svg.decode()
    inks = re.findall(r'<path transform="[^"]*"(?: class="ink-(\w+)")?', svg)
    assert inks == ["", "", "red", "blue", "red", ""]


def luminance(colour):
    linear = [((part + 0.055) / 1.055) ** 2.4 for part in QColor(colour).getRgbF()[:3]]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("dark", [False, True])
def test_every_colour_is_readable(dark):
    theme = bundled("resources", "themes") / ("dark.toml" if dark else "light.toml")
    grounds = tomllib.loads(theme.read_text("utf-8"))
    for name in INKS:
        svg = typeset(rf"\color{{{name}}} x", False).in_colours("none", dark).decode()
        ink = re.search(r'fill="(#\w+)"', svg)[1]
        for ground in ("card", "panel"):
            low, high = sorted(luminance(it) + 0.05 for it in (ink, grounds[ground]))
            assert high / low >= 4.5, name


@pytest.mark.parametrize(
    ("columns", "rule", "strokes"),
    [("c|c", "", 1), ("c||c", r"\hline\hline", 4), ("c@{}c", r"\cline{2-2}", 1), ("c:c", "", 5)],
)
def test_an_array_has_its_rules(columns, rule, strokes):
    tex = rf"\begin{{array}}{{{columns}}} 1 & 2 \\ {rule} 3 & 4 \end{{array}}"
    assert len(reading(tex)) == 4 + strokes


@pytest.mark.usefixtures("qapp")
@not_on_windows("without a display, Qt there takes no missing letter from another font")
def test_qt_draws_cjk_text_inside_its_box():
    picture = typeset(r"\text{面积}", False)
    image = QImage(round(picture.width * 40), round(picture.height * 40), QImage.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(picture.in_colours("#000000", False)).render(painter)
    columns, rows = range(image.width()), range(image.height())
    inked = [x for x in columns if any(image.pixelColor(x, y).alpha() > 128 for y in rows)]
    assert 0 < inked[0] < image.width() / 4 < 3 * image.width() / 4 < inked[-1] < columns[-1]


def test_the_report_keeps_colour_and_cjk_and_whole_formulas():
    html = Prose().html(r"$\color{red} x \text{米}$")
    assert html.count('class="ink-red"') == 2
    assert "米</text>" in html
    assert "<svg" not in Prose().html(r"$1234567890 + 1234567890 + 1234567890 = \nosuch$")


PIECES = [*"HOan12+-=^_{}()[]. *$/#", "->", r"\per", r"\kilo", r"\metre", r"\alpha", "|", "e3"]


@settings(derandomize=True, max_examples=1500, deadline=None)
@given(
    st.sampled_from([r"\ce", r"\pu", r"\si", r"\num", r"\braket", r"\pdv"]),
    st.lists(st.sampled_from(PIECES), max_size=7).map("".join),
)
def test_no_digit_is_dropped(command, inside):
    if typeset(tex := f"{command}{{{inside}}}", False):
        assert len(reading(tex)) >= sum(map(str.isdigit, inside))
