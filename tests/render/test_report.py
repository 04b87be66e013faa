import json
import random
from xml.etree import ElementTree

import pytest

from formats.writers.workbench import RIGHT, WRONG, build, record_of, trace_of
from making import steprail
from render.browser import chromium
from steprail.domain.figures import Page, Plot, Series, Table, apart
from steprail.domain.labels import Note
from steprail.domain.trace import Kind
from steprail.project import Project
from steprail.project.reports import report
from steprail.render import report_plot
from steprail.render.report import as_html
from steprail.render.terminal import _aligned, page_as_text
from systems import WINDOWS

MARKUP = '"><script>document.title="ran"</script><img src="a.png"><link rel=stylesheet href=b.css>'
NAME = "</th><img src=c.png>"


@pytest.fixture
def path(tmp_path):
    """Markup in every place that a user's words reach."""
    chance, records = random.Random(0), []
    for number in range(4):
        steps = [
            rf"Step {MARKUP} ![x](d.png) [y](e.html) $\frac{{1}}{{2}}$ $\unknown<img src=f.png>$",
            (json.dumps({"name": "<i>run", "arguments": {"<u>": MARKUP}}), Kind.TOOL_CALL),
            f"- an item\n\n```python\nprint('{MARKUP}')\n```",
        ]
        more = {"problem": f"Problem {MARKUP}", "meta": {"<b>": MARKUP}}
        trace = trace_of(steps, f"{number}{MARKUP}", **more)
        record = record_of(trace, **{NAME: [-1, 1, 1], "bo": [-(number % 2), 0, -1]})
        record.works["bo"].notes[trace.steps[0].span] = Note((NAME,), comment=f"Said {MARKUP}")
        record.suggestions = {step.span: [chance.choice((RIGHT, WRONG))] for step in trace.steps}
        records.append(record)
    name = "work" if WINDOWS else "<s>work"
    return build(tmp_path, *records, name=name, reward_labels=["<i>yes", "<i>eh", "<i>no"])


@pytest.mark.parametrize("flags", [[], ["--internal"]])  # Only the second shows people's names.
def test_in_a_browser_it_asks_for_nothing_and_shows_markup_as_text(path, tmp_path, flags):
    out, control = tmp_path / "report.html", tmp_path / "control.html"
    steprail("report", path, "--by", "<b>", "--out", out, *flags)
    control.write_text(MARKUP)
    with chromium(tmp_path / "profile") as tab:
        assert tab.open(out) == ([out.as_uri()], [])
        drawn = "[...document.querySelectorAll('.math')].map(it => it.getBBox().width > 0)"
        assert set(tab.value(drawn)) == {True}
        assert tab.value("getComputedStyle(document.querySelector('.tiles')).display") == "grid"
        # The policy is a second guard: the text must be harmless without it.
        tab.call("Page.setBypassCSP", enabled=True)
        assert tab.open(out)[0] == [out.as_uri()]
        text = tab.value("document.body.innerText")
        for words in (f"Step {MARKUP}", f"Problem {MARKUP}", f"Said {MARKUP}", NAME, "<i>yes"):
            assert words in text
        assert tab.value("document.title") == f"{path.stem}: labelling report"
        made = "script, img, link, i, u, s, a:not([href^='#'])"
        assert tab.value(f'document.querySelectorAll("{made}").length') == 0
        assert (tmp_path / "a.png").as_uri() in tab.open(control)[0]
        assert tab.value("document.title") == "ran"


def test_the_json_and_the_text_hold_every_part(path):
    data = json.loads(steprail("report", path, "--json").stdout)
    promised = "right_answers", "right_with_wrong_step", "first_error_median", "single_error_share"
    assert {*promised, "progress", "agreement", "annotators", "judges", "importance"} <= set(data)
    assert (data["agreement"]["disputed"], data["progress"]["finished_traces"]) == (10, 4)
    text = steprail("report", path).stdout
    for title in ("Summary", "Agreement", "Annotators", "Judges", "Errors found", "Disputed steps"):
        assert f"{title}\n{'=' * len(title)}" in text
    assert "Nothing to report yet on: Importance." in text


def test_an_empty_project_has_a_report(tmp_path):
    with Project(build(tmp_path)) as project:
        found = report.gather(project)
    json.dumps(found.data, allow_nan=False)
    assert "Nothing to report yet on: Agreement, Annotators" in as_html(found.name, found.pages)


def test_a_control_code_or_a_template_tag_stays_out_of_the_markup():
    html = as_html("a\x1b\ud800", [Page("", [Table(("{{ 6 * 7 }}",), [("<b>\0",)])])])
    assert "<h1>a\ufffd\ufffd</h1>" in html
    assert "<th>{{ 6 * 7 }}</th>" in html and "<td>&lt;b&gt;\ufffd</td>" in html


def test_no_gold_trace_is_an_example(tmp_path):
    given = {"a": [-1, 1], "b": [-1, -1]}
    gold = record_of(trace_of(["secret", "secret"], "g", gold=True), gold=[-1, 1], **given)
    with Project(build(tmp_path, gold, record_of(trace_of(["one", "two"]), **given))) as project:
        found = report.gather(project)
    errors, disputes = found.pages[-2:]
    assert (errors.blocks[-1].text, disputes.blocks[-1].text) == ("one", "two")
    assert "secret" not in as_html(found.name, found.pages)


def test_the_report_never_replaces_a_project(path):
    before = path.read_bytes()
    assert "is a Steprail project" in steprail("report", path, "--out", path, ok=False).stderr
    assert path.read_bytes() == before


def test_a_terminal_gets_no_control_character():
    page = Page("", [Table(("a\x1b[2J", "b"), [("c\n\x9bd", "1")])])
    assert page_as_text(page) == "a [2J  b\nc  d   1"


def test_wide_characters_keep_a_terminals_columns_straight():
    assert _aligned([("李雷", "1"), ("Zoe\u0308", "2")]) == "李雷  1\nZoe\u0308   2"


@pytest.mark.parametrize("style", ["line", "dashed", "dots", "bars"])
@pytest.mark.parametrize("points", [[], [(0, 0)], [(-1, 2), (0.5, 0.5)]])
def test_a_plot_is_well_formed_and_keeps_to_its_frame(style, points):
    plot = Plot("<x>", "\x00", [Series("a & b", points, style, [(0, 3)] * len(points))], (0, 0))
    theme = dict.fromkeys(report_plot.COLOURS, "#000")
    picture = ElementTree.fromstring(report_plot.svg(plot, theme))
    assert "a & b" in picture.itertext()
    for shape in picture.iterfind(".//*[@points]"):
        for x, y in (map(float, it.split(",")) for it in shape.get("points").split()):
            assert 0 <= x <= report_plot.WIDTH and 0 <= y <= report_plot.height(plot)


@pytest.mark.parametrize(
    ("words", "interval"),
    [("0.16 (-0.02 to 0.36)", "(-0.02 to 0.36)"), ("5% (1–9%)", "(1–9%)"), ("a2 (left out)", "")],
)
def test_an_interval_is_told_from_other_brackets(words, interval):
    assert apart(words) == (words.removesuffix(interval).strip(), interval)
