"""What is exported reads back as it was."""

import itertools
from dataclasses import replace

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from formats.writers.workbench import (
    WRONG,
    build,
    imported,
    load,
    pseudonym,
    record_of,
    steps_and_labels,
    trace_of,
    write,
)
from steprail.domain.labels import (
    FLAGS,
    MODES,
    VERDICTS,
    How,
    Label,
    Note,
    Review,
    Reward,
    Suggestion,
)
from steprail.domain.people import folded, tidy
from steprail.domain.trace import GRADED_KINDS, Kind, Step
from steprail.domain.work import TraceRecord, Work
from steprail.project import Project
from steprail.project.team import held_back

# Each example makes two project files, so shrinking one would take minutes.
QUICK = settings(max_examples=12, derandomize=True, phases=[Phase.generate])
HOSTILE = (
    *("=1+1", "'=x", "''-", "+", "-", "@", '"', "'", ",", ";", "\t", "\n", "\n\n", "\r", "\r\n"),
    *("\0", "\x1b", "\x85", "\u2028", "\ufeff", "\uffff", " ", "ки", " ки\n", "Step 1: ", "😀"),
    *("_x000D_", "_x0041", "<t>&amp;]]>", "007", "7.0", "true", "NaN", '["a"]', "{}", "\\", "$$"),
)
letters = st.characters(codec="utf-8", exclude_characters="\U0010fffd")
texts = st.lists(st.sampled_from(HOSTILE) | letters, max_size=4).map("".join)
words = texts.map(lambda text: text if text.strip() else text + "x")
# Within a project, spellings that differ only in case or spaces would be one person.
teams = st.lists(words.map(tidy), min_size=2, max_size=3, unique_by=folded)
names = st.shared(teams).flatmap(st.sampled_from)
shares = st.none() | st.floats(0, 1)
suggestions = st.builds(
    Suggestion,
    words,
    st.sampled_from(Reward),
    shares,
    shares,
    st.none() | texts,
    texts,
    texts,
    texts,
    texts,
)
labels = st.builds(
    Label,
    st.sampled_from(Reward),
    st.sampled_from(How),
    st.none() | suggestions,
    shares,
    texts,
    st.sampled_from(("", *MODES)),
)
notes = st.builds(Note, st.lists(words, max_size=2).map(tuple), texts, words, texts)
reviews = st.builds(
    Review, st.sampled_from(("", *VERDICTS)), texts, st.sampled_from(("", *FLAGS)), texts
)
values = st.none() | st.booleans() | st.integers() | shares | texts | st.lists(texts, max_size=2)


@st.composite
def traces(draw, kinds=tuple(Kind), problems=texts):
    parts = draw(st.lists(st.tuples(texts, st.sampled_from(kinds)), max_size=3))
    parts.insert(draw(st.integers(0, len(parts))), (draw(words), Kind.REASONING))
    return trace_of(parts, problem=draw(problems))


@st.composite
def rich_records(draw):
    trace = draw(traces())
    whole = Step(0, len(trace.text))
    spans = st.sampled_from([step.span for step in (*trace.steps, whole)])
    graded = st.sampled_from([step.span for step in (*trace.steps, whole) if step.graded])
    cuts = st.none() | st.just((whole,) if len(trace.steps) > 1 else None)
    works = st.builds(
        Work,
        st.dictionaries(graded, labels, min_size=1, max_size=2),
        st.dictionaries(spans, notes, max_size=1),
        reviews,
        cuts,
    )
    keys = texts | st.sampled_from(("id", "meta", "steps", "text", "annotator"))
    trace = replace(
        trace,
        id=draw(words),
        reference_answer=draw(st.none() | texts),
        final_answer=draw(st.none() | texts),
        meta=draw(st.dictionaries(keys, values, max_size=2)),
        strategy=draw(st.sampled_from((None, "auto"))),
        gold=draw(st.booleans()),
        batch=draw(words),
        extras=draw(st.sampled_from(({}, {"rollouts": {"hits": 1, "samples": 2}}))),
        step_extras=draw(
            st.dictionaries(spans, st.fixed_dictionaries({"checks": values}), max_size=1)
        ),
    )
    suggested = st.lists(suggestions, min_size=1, max_size=2, unique_by=lambda it: it.source)
    return TraceRecord(
        trace,
        draw(st.dictionaries(names, works, max_size=2)),
        draw(st.dictionaries(graded, suggested, max_size=2)),
    )


@st.composite
def gappy_records(draw):
    trace = draw(traces())
    graded = st.sampled_from([step.span for step in trace.steps if step.kind in GRADED_KINDS])
    own = st.dictionaries(graded, labels, min_size=1, max_size=3)
    works = st.builds(Work, own, st.dictionaries(graded, notes, max_size=1))
    return TraceRecord(trace, draw(st.dictionaries(names, works, min_size=1, max_size=2)))


@st.composite
def labelled_records(draw, format):
    trace = draw(traces((Kind.REASONING,), words))
    count = len(trace.steps)
    if format == "processbench":
        good = draw(st.integers(0, count))
        rewards = ([1] * good + [-1] + [None] * count)[:count]
    else:
        choices = st.sampled_from((1, 0, -1) if format == "prm800k" else (1, -1))
        rewards = draw(st.lists(choices, min_size=count, max_size=count))
    # TRL has no place for a name.
    return record_of(trace, **{"imported" if format == "trl" else draw(names): rewards})


def several(records):
    def numbered(found):
        return [replace(it, trace=replace(it.trace, id=f"0{n}")) for n, it in enumerate(found)]

    return st.lists(records, min_size=1, max_size=3, unique_by=lambda it: it.trace.text).map(
        numbered
    )


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return (tmp_path_factory.mktemp("trip") for _ in itertools.count())


@settings(QUICK, max_examples=25)
@given(st.lists(rich_records(), min_size=1, max_size=2, unique_by=lambda it: it.trace.key))
def test_steprail_loses_nothing(folders, records):
    folder = next(folders)
    first = write(build(folder, *records), "steprail").files[0]
    assert imported(first, folder / "q.steprail") == records
    assert write(folder / "q.steprail", "steprail").files[0].read_bytes() == first.read_bytes()
    assert len(load(first)) == len(records)


@pytest.mark.parametrize("format", ["potato", "csv", "xlsx", "parquet"])
@QUICK
@given(several(gappy_records()))
def test_formats_with_gaps_keep_kinds_hows_and_notes(folders, format, records):
    def kept(record):
        said = {
            (name, span): (it.reward, it.how, it.shown and it.shown.reward, work.notes.get(span))
            for name, work in record.works.items()
            for span, it in work.labels.items()
        }
        return record.trace, said

    folder = next(folders)
    file = write(build(folder, *records), format, internal=True).files[0]
    back = imported(file, folder / "q.steprail")
    expected = [replace(it, trace=replace(it.trace, batch=file.name)) for it in records]
    assert list(map(kept, back)) == list(map(kept, expected))


@pytest.mark.parametrize("format", ["trl", "processbench", "prm800k", "math-shepherd"])
@QUICK
@given(data=st.data())
def test_formats_without_gaps_keep_steps_and_labels(folders, format, data):
    records, folder = data.draw(several(labelled_records(format))), next(folders)
    path, given = build(folder, *records), list(map(steps_and_labels, records))
    file = write(path, format, per_annotator=True, internal=True).files[0]
    back = imported(file, folder / "q.steprail")
    assert list(map(steps_and_labels, back)) == given
    assert [it.trace.problem for it in back] == [it.trace.problem for it in records]
    name = "imported" if format == "trl" else "resolved"
    resolved = imported(write(path, format).files[0], folder / "r.steprail")
    assert list(map(steps_and_labels, resolved)) == [
        (steps, {name: own}) for steps, rewards in given for own in rewards.values()
    ]


@pytest.mark.parametrize(
    "format", ["steprail", "potato", "math-shepherd", "csv", "xlsx", "parquet"]
)
def test_a_suggestion_comes_back_as_a_suggestion(tmp_path, format):
    begun, untouched = record_of(trace_of("ab"), ann=[1, None]), record_of(trace_of("cd", "u"))
    for record in (begun, untouched):
        record.suggestions = {step.span: [WRONG] for step in record.trace.steps}
    path = build(tmp_path, begun, untouched)
    file = write(path, format, include_unverified=True).files[0]
    name = {"steprail": "ann", "math-shepherd": "resolved"}.get(format) or pseudonym(path, "ann")
    back = imported(file, tmp_path / "q.steprail")
    assert list(map(steps_and_labels, back)) == [([*"ab"], {name: [1, None]}), ([*"cd"], {})]
    assert [it.suggestions[3, 4][0].reward for it in back] == [-1, -1]


@pytest.mark.parametrize("format", ["potato", "csv", "xlsx", "parquet"])
def test_an_export_attaches_to_its_own_project(tmp_path, format):
    record = record_of(trace_of(meta={"n": 1}), ann=[None, 1, None], bo=[-1, 0, 1])
    path = build(tmp_path, record)
    assert imported(write(path, format).files[0], path) == [record]
    assert imported(write(path, format, internal=True).files[0], path) == [record]


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("prm800k.jsonl", "prm800k"),
        ("processbench-gsm8k.json", "processbench"),
        ("math-shepherd.jsonl", "math-shepherd"),
    ],
)
def test_public_data_goes_round(shared, tmp_path, name, format):
    source, path = shared / "data" / name, tmp_path / "p.steprail"
    first = imported(source, path)
    with Project(path, write=True) as project:
        held = held_back.find(project)
        assert [it.holds[0].reason for it in held] == (["give_up"] if format == "prm800k" else [])
        held_back.release(project, [it.number for it in held])
    options = {"per_annotator": True, "internal": True}
    file = write(path, format, include_unverified=format == "math-shepherd", **options).files[0]
    second = imported(file, tmp_path / "q.steprail")
    assert [(it.trace.key, it.suggestions) for it in second] == [
        (it.trace.key, it.suggestions) for it in first
    ]
    assert list(map(steps_and_labels, second)) == list(map(steps_and_labels, first))
    assert [it.trace.step_extras for it in second] == [it.trace.step_extras for it in first]


@pytest.mark.parametrize("name", ["tau-bench.json", "r1-think.jsonl", "prm800k.jsonl"])
def test_public_data_keeps_its_bytes_in_steprail(shared, tmp_path, name):
    imported(shared / "data" / name, tmp_path / "p.steprail")
    first = write(tmp_path / "p.steprail", "steprail").files[0]
    imported(first, tmp_path / "q.steprail")
    assert write(tmp_path / "q.steprail", "steprail").files[0].read_bytes() == first.read_bytes()
