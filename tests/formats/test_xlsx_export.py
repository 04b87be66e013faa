"""What the xlsx export keeps that XlsxWriter alone would not."""

import tempfile
import zipfile

import pytest
from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from steprail.domain.errors import SteprailError
from steprail.formats.writers import xlsx


def save(path, *rows):
    with xlsx.FORMAT.open(path, path) as write:
        for row in rows:
            write(row)
    return path


def test_odd_text_and_long_floats_come_back_exactly(tmp_path):
    texts = ["_x0041_x0042_", "_x0041\0", " a\r\n", "\uffff", "<r>a</r>", "{=1}", "=1", "http://a"]
    path = save(tmp_path / "t.xlsx", (*texts, 0.1 + 0.2, True, -1))
    cells = load_workbook(path)["Steps"][2][:11]
    assert [unescape(it.value) for it in cells[:8]] == texts
    assert {(it.data_type, it.quotePrefix) for it in cells[:8]} == {("s", True)}
    assert [repr(it.value) for it in cells[8:]] == ["0.30000000000000004", "True", "-1"]


def test_a_refused_export_leaves_no_temporary_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(SteprailError, match="32,767"):
        save(tmp_path / "t.xlsx", ("a",), ("id", None, "a" * 32_768, 0))
    assert list(tmp_path.iterdir()) == []


def test_a_sheet_too_large_for_a_zip_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 20_000)
    with pytest.raises(SteprailError, match="over 2 GB"):
        save(tmp_path / "t.xlsx", ("a" * 30_000,))


def test_a_failed_write_is_an_os_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        save(tmp_path / "missing" / "t.xlsx", ("a",))
