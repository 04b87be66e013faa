"""The csv, xlsx and parquet exports, read by other people's libraries."""

import pyarrow.parquet
import pytest
from openpyxl import load_workbook

from formats.writers.workbench import WRONG, build, pseudonym, record_of, trace_of, write
from steprail.domain.errors import SteprailError
from steprail.domain.labels import How, Label, Note, Reward
from steprail.domain.trace import Kind
from steprail.formats.spreadsheet import COLUMNS
from steprail.formats.writers import parquet, xlsx

BLANK = (None,) * 4


def rows(path):
    first = "007", pseudonym(path, "ann"), "=1+1"
    said = [
        (*first, 0, "reasoning", "- a;=b", -1, "confirmed", True, -1, 0.8, *BLANK),
        (*first, 1, "observation", '"é"\n<&', None, *BLANK, *BLANK),
        (*first, 2, "reasoning", "@c", None, *BLANK, '["x"]', None, "+1", None),
        ("u", None, "P?", 0, "reasoning", "d", None, *BLANK, *BLANK),
    ]
    origins = [("ai", False, False), *[(None, None, False)] * 3]
    return [row + origin for row, origin in zip(said, origins, strict=True)]


@pytest.fixture
def path(tmp_path):
    trace = trace_of(["- a;=b", ('"é"\n<&', Kind.OBSERVATION), "@c"], "007", problem="=1+1")
    record = record_of(trace, ann=[Label(Reward.INCORRECT, How.CONFIRMED, WRONG), None, None])
    record.works["ann"].notes[trace.steps[2].span] = Note(("x",), comment="+1")
    record.suggestions[trace.steps[2].span] = [WRONG]
    return build(tmp_path, record, record_of(trace_of("d", "u")))


def test_csv(path):
    first = f'"007","{pseudonym(path, "ann")}","\'=1+1",'
    assert write(path, "csv").files[0].read_bytes().decode() == (
        "\ufeffid,annotator,problem,step_index,kind,text,reward,how,verified,ai_reward,confidence,"
        "tags,severity,comment,rewrite,source,overruled,gold\n"
        f'{first}0,"reasoning","\'- a;=b",-1,"confirmed",true,-1,0.8,,,,,"ai",false,false\n'
        f'{first}1,"observation","""é""\n<&",,,,,,,,,,,,false\n'
        f'{first}2,"reasoning","\'@c",,,,,,"[""x""]",,"\'+1",,,,false\n'
        '"u",,"P?",0,"reasoning","d",,,,,,,,,,,,false\n'
    )


def test_xlsx_holds_text_and_no_formula(path):
    sheet = load_workbook(write(path, "xlsx").files[0])["Steps"]
    assert list(sheet.values) == [tuple(COLUMNS), *rows(path)]
    assert (sheet["C2"].data_type, sheet["C2"].quotePrefix) == ("s", True)


def test_parquet_is_written_in_groups(path, monkeypatch):
    monkeypatch.setattr(parquet, "_GROUP_ROWS", 3)
    with pyarrow.parquet.ParquetFile(write(path, "parquet").files[0]) as file:
        assert file.read().to_pylist() == [
            dict(zip(COLUMNS, row, strict=True)) for row in rows(path)
        ]
        assert file.num_row_groups == 2


@pytest.mark.parametrize(("letter", "most"), [("a", 32_767), ("😀", 16_383)])
def test_xlsx_refuses_a_cell_that_excel_would_cut(tmp_path, letter, most):
    fits = write(build(tmp_path, record_of(trace_of([letter * most]))), "xlsx").files[0]
    path = build(tmp_path, record_of(trace_of(["a", letter * (most + 1)], "long")))
    with pytest.raises(SteprailError, match=r"text at step_index 1 of trace 'long'.*32,767.*csv"):
        write(path, "xlsx")
    assert load_workbook(fits)["Steps"]["F2"].value == letter * most


def test_xlsx_refuses_more_rows_than_a_sheet_holds(path, monkeypatch):
    monkeypatch.setattr(xlsx, "MOST_ROWS", 5)
    write(path, "xlsx")
    monkeypatch.setattr(xlsx, "MOST_ROWS", 4)
    with pytest.raises(SteprailError, match="holds 4 rows"):
        write(path, "xlsx")


def test_hugging_face_datasets_loads_trl_and_parquet(path, tmp_path, monkeypatch):
    for name in ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)

    def loaded(builder, format):
        file = str(write(path, format).files[0])
        cache = str(tmp_path / "cache")
        return datasets.load_dataset(builder, data_files=file, split="train", cache_dir=cache)

    prompt = "[User]\n=1+1\n\n[Assistant]\n"
    assert loaded("json", "trl").to_list() == [
        {"id": "007", "prompt": prompt, "completions": ["- a;=b"], "labels": [False]}
    ]
    assert [tuple(row.values()) for row in loaded("parquet", "parquet")] == rows(path)
