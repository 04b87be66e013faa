"""Files as people save them give the same traces as the clean file."""

import gzip
import json
import re

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from formats.reading import (
    SAVERS,
    as_csv,
    as_jsonl,
    as_rows,
    faults,
    kinds,
    notices,
    read,
    rewards,
    texts,
    write,
    write_xlsx,
)
from making import steprail
from steprail.domain.errors import InputError
from steprail.formats.records import as_structure
from steprail.project import Project

RECORDS = [
    {
        "id": "007",
        "problem": 'A café sells 3 teas, at €4;\nwhat is the "total"?',
        "steps": ["3 × 4 = 12.", "So it’s\n12, in all."],
        "label": -1,
        "generator": "m",
    },
    {"id": "7", "problem": "2 + 2?", "steps": ["5", "So 5."], "label": 0, "generator": "m"},
]
JSONL = as_jsonl(RECORDS)
HEADER, *ROWS = TABLE = as_rows(RECORDS, lambda steps: json.dumps(steps, ensure_ascii=False))
CSV = as_csv(TABLE)
TABLES = {
    "title rows": [["Traces for review"], ["Made by", "Ann"], [], *TABLE],
    "empty rows": [[""] * 5, HEADER, [], ROWS[0], [" "], ROWS[1], [""] * 5],
    "empty columns": [["", *row, "", ""] for row in TABLE],
    "header in other words": [[" ID", "Problem ", "STEPS", "Label", "Generator"], *ROWS],
    "header repeated": [HEADER, ROWS[0], HEADER, ROWS[1]],
    "python lists": as_rows(RECORDS, repr),
    "numpy lists": as_rows(RECORDS, lambda steps: str(numpy.array(steps))),
    "numbers as floats": [HEADER, ROWS[0], ["7.0", *ROWS[1][1:3], "0.0", "m"]],
    "not a number": [[*HEADER, "Reference Answer"], *([*row, "NaN"] for row in ROWS)],
}
TEXTS = {
    **{f"{name}.csv": as_csv(rows) for name, rows in TABLES.items()},
    "semicolons.csv": as_csv(TABLE, ";"),
    "tabs.csv": as_csv(TABLE, "\t"),
    "unicode text.txt": as_csv(TABLE, "\t"),
    "declared.csv": "sep=;\n" + as_csv(TABLE, ";"),
    "fenced.csv": f"```csv\n{CSV}```\n",
    "pretty.json": json.dumps(RECORDS, indent=4),
    "minified.json": json.dumps(RECORDS, separators=(",", ":")),
    "concatenated.json": "".join(json.dumps(record) for record in RECORDS),
    "pretty.jsonl": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "fenced.jsonl": f"// exported today\n```json\n{JSONL}```",
    "nan.jsonl": JSONL.replace('"m"}', '"m", "reference_answer": NaN}'),
    "wrong suffix.csv": JSONL,
    "Données à relire.JSONL": JSONL,
}


@pytest.fixture
def clean(tmp_path):
    found = read(write(tmp_path / "clean.jsonl", JSONL))
    assert [(it.trace.id, rewards(it)) for it in found] == [("007", [1, 1]), ("7", [-1, None])]
    assert [texts(it) for it in found] == [record["steps"] for record in RECORDS]
    return found


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_ways_to_write_the_text(tmp_path, clean, name, line_end):
    assert read(write(tmp_path / name, TEXTS[name].replace("\n", line_end))) == clean


@pytest.mark.parametrize("name", TABLES)
def test_ways_to_lay_out_a_sheet(tmp_path, clean, name):
    assert read(write_xlsx(tmp_path / "t.xlsx", Traces=TABLES[name])) == clean


ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
MISGUESSED = pytest.mark.xfail(strict=True, reason="chardet guesses wrong; it needs --encoding")


@pytest.mark.parametrize(
    ("name", "text"), [("t.csv", CSV), ("t.jsonl", JSONL)], ids=["csv", "json"]
)
@pytest.mark.parametrize("encoding", [*ENCODINGS, pytest.param("gb18030", marks=MISGUESSED)])
def test_encodings(tmp_path, clean, name, text, encoding):
    assert read(write(tmp_path / name, text.encode(encoding))) == clean


@pytest.mark.parametrize(
    ("problem", "encoding"),
    [
        ("求函数的最小值，并说明理由。", "gb18030"),
        pytest.param("求 x", "gb18030", marks=MISGUESSED),
        ("求函數的最小值，並說明理由。", "big5"),
        ("関数の最小値を求めよ。", "cp932"),
        ("함수의 최솟값을 구하시오.", "cp949"),
        ("długość", "cp1250"),
        ("Найдите длину", "cp1251"),
        ("Üçgenin alanı kaçtır?", "cp1254"),
        ("Qual a solução da equação?", "cp1252"),
        ("Größe?", "cp1252"),
        ("It’s “5”", "cp1252"),
    ],
)
def test_a_legacy_encoding_is_told_from_little_text_and_named(tmp_path, problem, encoding):
    path = write(tmp_path / "t.csv", f"problem,solution\n{problem},5\n".encode(encoding))
    assert read(path)[0].trace.problem == problem
    assert "It is not UTF-8" in notices(path)


@pytest.mark.parametrize("encoding", [*ENCODINGS, "gb18030"])
def test_a_named_encoding_is_used_with_no_notice(tmp_path, clean, encoding):
    path = write(tmp_path / "t.csv", CSV.encode(encoding))
    assert read(path, encoding=encoding) == clean
    assert "UTF-8" not in notices(path, encoding=encoding)


@pytest.mark.parametrize("encoding", ["UTF8", "utf-16-le"])
def test_a_named_encoding_drops_the_byte_order_mark(tmp_path, clean, encoding):
    path = write(tmp_path / "t.jsonl", f"\ufeff{JSONL}".encode(encoding))
    assert read(path, encoding=encoding) == clean


@pytest.mark.parametrize("name", ["polish", "hex", "a\0"])
def test_an_unknown_encoding_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=f"'{name}' is not an encoding"):
        read(write(tmp_path / "t.csv", CSV), encoding=name)


def test_the_command_takes_an_encoding(tmp_path):
    path = write(tmp_path / "t.csv", "problem,solution\n求 x,5\n".encode("gb18030"))
    steprail("import", tmp_path / "p.steprail", path, "--encoding", "GB18030")
    with Project(tmp_path / "p.steprail") as project:
        assert [it.trace.problem for it in project.records()] == ["求 x"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1250"])
def test_the_first_accent_may_come_late(tmp_path, encoding):
    text = "problem,solution\n" + f"How long?,{'Five. ' * 2000}\n" * 100 + "Jaka długość?,5\n"
    path = write(tmp_path / "t.csv", text.encode(encoding))
    assert read(path)[-1].trace.problem == "Jaka długość?"
    assert ("was read as cp1250" in notices(path)) == (encoding == "cp1250")


@pytest.mark.parametrize(
    "problem",
    ["é", "a +ZeVnLIqe- b", "~{<:Ky2;S{#~}", "\x1b$B$3$s\x1b(B", "<meta charset=koi8-r> é"],
)
def test_utf8_that_looks_like_another_encoding(tmp_path, problem):
    path = write(tmp_path / "t.csv", f"problem,solution\n{problem},5\n")
    assert read(path)[0].trace.problem == problem
    assert "UTF-8" not in notices(path)


def test_damage_names_its_line_once_utf8_is_named(tmp_path):
    path = write(tmp_path / "t.jsonl", JSONL.encode().replace(b"So 5", b"So \xff"))
    assert "It is not UTF-8" in notices(path)
    (fault,) = faults(path, encoding="utf-8")
    assert fault == ("line 2", "it holds bytes that are not valid in the file's encoding")


@MISGUESSED
def test_damaged_utf8_names_its_line(tmp_path):
    path = write(tmp_path / "t.jsonl", JSONL.encode().replace(b"So 5", b"So \xff"))
    (fault,) = faults(path)
    assert fault == ("line 2", "it holds bytes that are not valid in the file's encoding")


@pytest.mark.parametrize("container", SAVERS)
def test_gzip(tmp_path, clean, container):
    plain = SAVERS[container](tmp_path, RECORDS)
    assert read(write(tmp_path / f"{plain.name}.gz", gzip.compress(plain.read_bytes()))) == clean


def test_a_space_after_each_separator(tmp_path):
    (it,) = read(write(tmp_path / "t.csv", 'id, problem, solution\n1, "Why, then?", Because.\n'))
    assert (it.trace.problem, it.trace.text) == ("Why, then?", "Because.")


def test_semicolons_under_a_header_of_unknown_names(tmp_path):
    path = write(tmp_path / "t.csv", "Aufgabe;Weg\nWas ist 1,5 + 1?;Eins mehr, also 2,5.\n")
    with pytest.raises(InputError, match="The fields are: aufgabe, weg"):
        read(path)
    assert read(path, problem_key="Aufgabe", source_key="Weg")[0].trace.text.endswith(", also 2,5.")


def test_tabs_with_no_quoting(tmp_path):
    (it,) = read(write(tmp_path / "t.tsv", 'problem\tsolution\n"Why" is a word?\t"Yes," it is.\n'))
    assert (it.trace.problem, it.trace.text) == ('"Why" is a word?', '"Yes," it is.')


def test_a_cell_over_128_kb(tmp_path):
    steps = ["long " * 40_000, "short"]
    assert texts(read(SAVERS["csv"](tmp_path, [{"problem": "p", "steps": steps}]))[0]) == steps


def test_records_of_any_size_around_the_read_buffer(tmp_path):
    records = [{"problem": "p", "steps": ["é\\" * (7**n % 90_001 + 1)]} for n in range(40)]
    for container in ("json", "jsonl"):
        found = read(SAVERS[container](tmp_path, records))
        assert [texts(it) for it in found] == [record["steps"] for record in records]


def test_every_sheet_of_traces_is_read_and_the_others_are_named(tmp_path, clean):
    sheets = {"About": [["Read me"]], "One": TABLE[:2], "Empty": [], "Two": [HEADER, ROWS[1]]}
    path = write_xlsx(tmp_path / "t.xlsx", **sheets)
    assert read(path) == clean
    assert notices(path) == "The sheet 'About' has no table of traces, and was left out."


def test_text_that_a_script_saved_as_a_formula(tmp_path):
    path = write_xlsx(tmp_path / "t.xlsx", Traces=[["problem", "solution"], ["2+2", "= 4"]])
    assert read(path)[0].trace.text == "= 4"


@pytest.mark.parametrize(
    ("name", "content", "place", "cause"),
    [
        ("t.jsonl", JSONL + '{"id": "x", "steps": [\n' + JSONL, "line 3", "cut short"),
        ("t.jsonl", JSONL + "{'id': 1}\n" + JSONL, "line 3", "double quotes"),
        ("t.jsonl", JSONL + '"text"\n', "line 3", "expected an object"),
        ("t.json", json.dumps(RECORDS)[:-1], "line 1 (record 3)", "cut short"),
        ("t.csv", CSV + "1,2,3,4,5,6\n", "line 5", "more cells than the header"),
        ("t.csv", CSV + '1,"open\n', "line 5", "quotes do not match"),
        ("t.csv", "problem,steps,Steps\n1,2,3\n", "line 1", "two columns are named 'steps'"),
    ],
    ids=lambda value: value[:20],
)
def test_one_fault_with_its_place(tmp_path, name, content, place, cause):
    (fault,) = faults(write(tmp_path / name, content))
    assert fault.place == place
    assert cause in fault.cause


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.jsonl", b"", "is empty"),
        ("t.json", b"[]", "is empty"),
        ("t.xlsx", b"", "is empty"),
        ("t.csv", b"problem,steps\n", "is empty"),
        ("t.xlsx", b"PK\x03\x04 and no more", "not an Excel workbook"),
        ("t.parquet", b"PAR1 and no more", "not a Parquet file"),
        ("t.xls", b"\xd0\xcf\x11\xe0....", "Save it as .xlsx"),
        ("t.png", bytes(range(32)) * 9, "not text"),
        ("t.gz", gzip.compress(JSONL.encode(), mtime=0)[:-9], "damaged or cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{re.escape(name)}: .*{cause}"):
        read(write(tmp_path / name, content))


@pytest.mark.parametrize(
    "text",
    [
        "Problem: Why?\n\nOne.\n\nAnswer: two.",
        "Question: Why?\nOne.\nAnswer: two.",
        "# Notes\n\n## Problem\nWhy?\n\n## Solution\nOne.\n\nAnswer: two.",
        "**Problem:** Why?\n**Solution:** One.\n\nAnswer: two.",
        "Q: Why?\nA: One.\nAnswer: two.",
    ],
)
def test_a_document_with_its_problem(tmp_path, text):
    (it,) = read(write(tmp_path / "why.md", text))
    assert (it.trace.id, it.trace.problem, texts(it)) == ("why", "Why?", ["One.", "Answer: two."])


def test_a_document_of_several_problems(tmp_path):
    text = "Problem 1: Why?\nSolution: So.\n\nProblem 2: How?\nSolution: Thus.\n"
    found = [
        (it.trace.id, it.trace.problem, it.trace.text)
        for it in read(write(tmp_path / "t.txt", text))
    ]
    assert found == [("t-1", "Why?", "So."), ("t-2", "How?", "Thus.")]


def test_a_document_with_no_problem_is_all_steps(tmp_path):
    (it,) = read(write(tmp_path / "t.txt", "# Notes\n\nOne, and two.\n"))
    assert (it.trace.problem, it.trace.text) == ("", "# Notes\n\nOne, and two.")


def test_react_episodes(tmp_path):
    log = (
        "----- BEGIN CORRECT AGENTS -----\n\n"
        "Question: Who?\nThought 1: Look.\nAction 1: Search[quiz]\n"
        "Observation 1: A quiz.\nQuestion: is this one of ours?\n"
        "Thought 2: Done.\nAction 2: Finish[Ann]\nCorrect answer: Ann\n"
        "Question: Where?\nThought 1: Here.\nAction 1: Finish[here]\n"
    )
    first, second = read(write(tmp_path / "t.txt", log))
    assert (first.trace.problem, second.trace.problem) == ("Who?", "Where?")
    assert kinds(first) == ["reasoning", "tool_call", "observation", "reasoning", "tool_call"]
    assert texts(first)[2] == "Observation 1: A quiz.\nQuestion: is this one of ours?"
    assert (first.trace.reference_answer, first.trace.meta) == (
        "Ann",
        {"section": "CORRECT AGENTS"},
    )


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=12,
)


@given(st.lists(VALUES, max_size=4))
def test_a_cell_reads_back_as_what_python_printed(value):
    assert as_structure(repr(value)) == value


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("[ True False]", [True, False]),
        ("[ 1. -1. nan]", [1, -1, None]),
        (
            "[{'a': array(['x', 'y'], dtype=object)}\n {'a': np.int64(2)}]",
            [{"a": ["x", "y"]}, {"a": 2}],
        ),
        ("[1] and [2]", "[1] and [2]"),
        ("['a' ... 'z']", "['a' ... 'z']"),
        ("{x}", "{x}"),
    ],
)
def test_cells_as_numpy_prints_them_and_text_that_only_looks_so(cell, value):
    assert as_structure(cell) == value
