"""Past a limit, a file is refused by name and in little memory."""

import gzip
import json
import tracemalloc
import zipfile

import pyarrow
import pytest
from pyarrow.parquet import write_table

from formats.reading import as_csv, import_into, read, write, write_parquet, write_xlsx
from steprail.domain.errors import SteprailError
from steprail.domain.settings import MAX_STEPS
from steprail.formats import limits
from steprail.project import Project

GOOD = '{"problem": "p", "steps": ["a"]}\n'
HUGE = limits.RECORD_CHARS + 1
MOST_BYTES = 120e6


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "p.steprail", create=True) as project:
        yield project


def refusal(project, path, **options):
    tracemalloc.start()
    try:
        with pytest.raises(SteprailError) as raised:
            import_into(project, path, **options)
        assert tracemalloc.get_traced_memory()[1] < MOST_BYTES
    finally:
        tracemalloc.stop()
    assert path.name in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize(
    ("name", "start", "filler"),
    [
        ("t.jsonl", '{"problem": "p", "solution": "', "x"),
        ("t.json", '[{"problem": "p", "solution": "', "x"),
        ("t.csv", 'problem,solution\np,"', "x"),
        ("t.txt", "", "x"),
        ("t.txt", "Question: q\nThought: t\nAction: a\n", "x"),
    ],
)
def test_a_huge_record(project, tmp_path, name, start, filler):
    path = write(tmp_path / name, start + filler * 3 * HUGE)
    assert limits.TOO_LARGE in refusal(project, path)


def test_a_record_of_millions_of_empty_objects(project, tmp_path):
    path = write(tmp_path / "t.jsonl", '{"steps": [' + "{}," * 5_000_000 + "{}]}")
    assert limits.TOO_MANY_BRACKETS in refusal(project, path)


def test_the_records_after_a_huge_one_are_still_read(project, tmp_path):
    path = write(tmp_path / "t.jsonl", '{"text": "' + "x" * HUGE + '"}\n' + GOOD)
    report = import_into(project, path, skip_bad=True)
    assert (report.traces, report.skipped_count) == (1, 1)


def test_a_wrapped_list_may_be_larger_than_a_record(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_CHARS", 2000)
    records = [{"problem": "p", "steps": [str(number)]} for number in range(200)]
    path = write(tmp_path / "t.json", json.dumps({"by": ["me"], "runs": records, "count": 200}))
    assert [it.trace.text for it in read(path)] == [str(number) for number in range(200)]


@pytest.mark.parametrize("depth", [limits.DEPTH + 1, 500_000])
def test_deep_nesting(project, tmp_path, depth):
    path = write(tmp_path / "t.jsonl", GOOD[:-2] + ', "x": ' + "[" * depth + "]" * depth + "}")
    assert limits.TOO_DEEP in refusal(project, path)


@pytest.mark.parametrize(
    ("key", "step"),
    [
        ("steps", "a"),
        ("steps", {"text": "a"}),
        ("messages", {"role": "user", "content": "a"}),
        ("trajectory", {"action": "a"}),
    ],
)
def test_too_many_steps(project, tmp_path, key, step):
    path = write(tmp_path / "t.jsonl", json.dumps({"problem": "p", key: [step] * (MAX_STEPS + 1)}))
    assert limits.TOO_MANY_STEPS in refusal(project, path)


def test_as_many_steps_as_the_limit_import_twice(project, tmp_path):
    record = {"prompt": "p", "completions": ["a"] * MAX_STEPS, "labels": [True] * MAX_STEPS}
    path = write(tmp_path / "t.jsonl", json.dumps(record))
    assert [import_into(project, path).labels for _ in range(2)] == [MAX_STEPS, 0]


def test_raw_text_of_too_many_lines(project, tmp_path):
    path = write(tmp_path / "t.txt", "a\n\n" * limits.TEXT_LINES)
    assert limits.TOO_MANY_LINES in refusal(project, path)


def test_a_table_of_endless_empty_rows(project, tmp_path):
    path = write(tmp_path / "t.csv", "problem,solution\np,s\n" + "\n" * limits.EMPTY_ROWS)
    with pytest.raises(SteprailError, match=limits.TOO_MANY_EMPTY):
        import_into(project, path)


def test_too_many_fields(project, tmp_path):
    names = ["problem", "solution", *(f"c{number}" for number in range(limits.FIELDS))]
    table = write(tmp_path / "t.csv", as_csv([names, names[::-1]]))
    record = write(tmp_path / "t.json", json.dumps(dict.fromkeys(names, "a")))
    assert limits.TOO_WIDE in refusal(project, table)
    assert limits.TOO_WIDE in refusal(project, record)


def test_skipping_gives_up_on_a_file_of_nothing_but_bad_lines(project, tmp_path):
    path = write(tmp_path / "t.jsonl", GOOD + "{]\n" * 100_000)
    report = import_into(project, path, skip_bad=True)
    assert (report.traces, report.skipped_count) == (1, limits.BAD_IN_A_ROW)
    assert limits.TOO_MANY_BAD in report.skipped[-1]


def test_a_gzip_bomb(project, tmp_path):
    path = write(tmp_path / "t.jsonl.gz", gzip.compress(b"\n" * 2**20) * 400)
    assert limits.TOO_LARGE_UNPACKED in refusal(project, path)


def with_rows(tmp_path, *pieces):
    """A workbook whose sheet has a header and then this XML."""
    plain = write_xlsx(tmp_path / "plain.xlsx", Traces=[["problem", "solution"]])
    path = tmp_path / "t.xlsx"
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            before, end, after = old.read(name).partition(b"</sheetData>")
            with new.open(name, "w") as part:
                part.writelines([before, *(pieces if end else ()), end, after])
    return path


@pytest.mark.parametrize(
    ("pieces", "cause"),
    [
        ([b" " * 2**20] * 260, limits.TOO_LARGE_UNPACKED),
        ([b"<row><c><v>", *[b"1" * 2**20] * 40, b"</v></c></row>"], limits.TOO_LARGE),
        ([b"<row>", b"<c/>" * 2**20, b"</row>"], limits.TOO_LARGE),
        ([b'<row r="999999999999"><c><v>1</v></c></row>'], "past Excel's limit"),
    ],
    ids=["unpacked", "cell", "cells", "row number"],
)
def test_workbook_bombs(project, tmp_path, pieces, cause):
    assert cause in refusal(project, with_rows(tmp_path, *pieces))


def test_parquet_that_repeats_one_long_value(project, tmp_path):
    column = pyarrow.DictionaryArray.from_arrays([0] * 100_000, ["x" * 2**21])
    path = tmp_path / "t.parquet"
    write_table(pyarrow.table({"text": column}), path, compression="zstd", store_schema=False)
    assert limits.TOO_LARGE_UNPACKED in refusal(project, path)


@pytest.mark.parametrize("size", [HUGE, 5 * HUGE])
def test_parquet_with_a_huge_row(project, tmp_path, size):
    path = write_parquet(tmp_path / "t.parquet", [{"text": "x" * size}], compression="zstd")
    assert limits.TOO_LARGE in refusal(project, path)


def test_a_configuration_of_aliases(project, tmp_path):
    lines = ["a0: &a0 [x]", *(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]" for n in range(1, 30))]
    path = write(tmp_path / "task.yaml", "\n".join(lines))
    assert "limit of 200,000 values" in refusal(project, path, config=path)
