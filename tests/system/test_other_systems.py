"""What Windows and macOS do otherwise. Where a test can only play the system, its name says so."""

import errno
import json
import os
import struct
import subprocess
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace
from zipfile import ZipFile

import pyarrow
import pytest
from pyarrow import parquet

from making import PROGRAM, TRACES, make_project, steprail, write_lines
from steprail.cli.main import with_wildcards_expanded
from steprail.domain.dealing import file_name_fault
from steprail.project import Project
from steprail.project.exporting import ExportOptions, export
from steprail.project.recovery import snapshots
from steprail.project.sync.folder import sync
from steprail.project.team import dealing, packing
from steprail.system import atomic, crashes
from steprail.system.helper_process import HelperDied, HelperProcess
from steprail.system.lock import try_lock
from steprail.system.shared_folders import open_to_all
from systems import needs_signals, not_on_windows, only_on_windows


def test_a_pipe_gets_utf_8_and_plain_line_ends_whatever_the_code_page(tmp_path):
    file = write_lines(tmp_path / "数学 é.jsonl", TRACES)
    command = [*PROGRAM, "import", tmp_path / "work.steprail", file, file.with_stem("无")]
    options = {"capture_output": True, "env": os.environ | {"PYTHONIOENCODING": "cp1252"}}
    assert "无.jsonl".encode() in subprocess.run(command, **options).stderr
    printed = subprocess.run(command[:-1], **options).stdout
    assert "数学 é".encode() in printed and b"\n" in printed and b"\r" not in printed


def test_wildcards_that_the_shell_left_are_expanded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b[1].steprail", "a.steprail", "c.txt"):
        (tmp_path / name).touch()
    given = ["*.steprail", "b[1].*", "*", "none*.csv", "c.txt"]
    expected = ["a.steprail", "b[1].steprail", "b[1].steprail", *given[2:]]
    assert with_wildcards_expanded(given) == expected


@only_on_windows("elsewhere the shell expands wildcards")
def test_a_command_takes_wildcards(tmp_path):
    for at, trace in enumerate(TRACES):
        write_lines(tmp_path / f"{at}.jsonl", [trace])
    steprail("import", tmp_path / "work.steprail", tmp_path / "*.jsonl")
    with Project(tmp_path / "work.steprail") as project:
        assert project.trace_count() == 3


def test_a_time_zone_in_parquet_needs_no_database_of_the_systems(tmp_path):
    moment = pyarrow.array([datetime(2024, 7, 1, 10, tzinfo=UTC)])
    table = pyarrow.Table.from_pylist(TRACES[:1])
    table = table.append_column("asked", moment.cast(pyarrow.timestamp("us", "Europe/Paris")))
    parquet.write_table(table, tmp_path / "in.parquet")
    path = tmp_path / "work.steprail"
    steprail("import", path, tmp_path / "in.parquet", env=os.environ | {"PYTHONTZPATH": ""})
    with Project(path) as project:
        assert "12:00:00+02:00" in json.dumps(project.record(1).trace.meta)


def test_a_lock_excludes_wherever_each_stands_in_the_file(tmp_path):
    """As two downloads do, which append."""
    with (tmp_path / "partial").open("a+b", buffering=0) as first:
        first.write(b"some")
        assert try_lock(first.fileno()) and first.tell() == 4
        first.write(b"more")
        with (tmp_path / "partial").open("a+b") as second:
            assert not try_lock(second.fileno(), where_unsupported=True)


@pytest.mark.parametrize("name", ["NUL.gguf", "con .txt", "COM¹", "conout$.steprail", "a:b", "a?"])
def test_names_that_windows_cannot_hold(name):
    assert file_name_fault(name) and not file_name_fault("console 1.steprail")


# Crashes


@needs_signals
@pytest.mark.parametrize(
    ("signal_number", "status", "words"),
    [(4, 0xC000001D, "lacks an instruction"), (11, 0xC0000005, "memory"), (6, 0xC0000409, "gave")],
)
def test_a_windows_status_reads_as_its_signal(signal_number, status, words):
    assert words in crashes.in_words(status) == crashes.in_words(-signal_number)


def test_other_statuses():
    assert crashes.in_words(0xC0000017) == "it ran out of memory."
    assert crashes.in_words(0xC0000ABC) == "it crashed with Windows status 0xC0000ABC."


def test_a_real_crash_is_told_in_words():
    helper = HelperProcess("model", "importlib:import_module", "faulthandler")
    with closing(helper), pytest.raises(HelperDied, match="stopped: it crashed on memory"):
        helper.call("_read_null")


def test_a_helpers_last_message_keeps_its_letters(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    helper = HelperProcess("model", "importlib:import_module", "builtins")
    with closing(helper), pytest.raises(HelperDied, match=r"last message: é 数$"):
        helper.call("exec", "import os, sys; print('é 数', file=sys.stderr); os._exit(2)")


@only_on_windows("only there does a process bring a console window")
def test_a_helper_shows_no_console_window():
    with closing(HelperProcess("helper", "ctypes:WinDLL", "kernel32")) as helper:
        assert helper.call("GetConsoleWindow") == 0


# Who may add to a folder

EVERYONE, USERS, ADMINISTRATORS = (1, 0), (5, 32, 545), (5, 32, 544)
READ, FULL, ADD, INHERITED_ONLY = 0x1200A9, 0x1F01FF, 0x116, 0x0B


def descriptor(*entries):
    body = b""
    for (authority, *parts), rights, flags in entries:
        who = struct.pack(f"<BB5xB{len(parts)}I", 1, len(parts), authority, *parts)
        body += struct.pack("<BBHI", 0, flags, 8 + len(who), rights) + who
    rights = struct.pack("<BxHH2x", 2, 8 + len(body), len(entries)) + body
    return struct.pack("<BxH12xI", 1, 0x8004, 20) + rights


@pytest.mark.parametrize(
    ("rights", "is_open"),
    [
        (descriptor((ADMINISTRATORS, FULL, 0), (USERS, READ, 0)), False),  # Program Files
        (descriptor((ADMINISTRATORS, FULL, 0), (USERS, READ, 0), (USERS, ADD, 2)), True),
        (descriptor((EVERYONE, FULL, INHERITED_ONLY)), False),
        (descriptor((EVERYONE, FULL, 0)), True),
        (b"", True),
    ],
)
def test_lists_of_rights_as_windows_gives_them(rights, is_open):
    assert open_to_all(rights) == is_open


# Reaching the disk on macOS


@pytest.fixture
def mac(monkeypatch):
    """The files that got F_FULLFSYNC, by inode."""
    import fcntl

    flushed = set()

    def control(descriptor, command):
        assert command == 51
        flushed.add(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(atomic, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    return flushed


@not_on_windows("it plays macOS, which needs fcntl")
def test_on_a_played_mac_packs_and_snapshots_get_a_full_flush(tmp_path, mac):
    with Project(make_project(tmp_path), write=True) as project:
        plan = dealing.plan(project, dealing.DealOptions(annotators=["ann"]))
        for write in (
            lambda: packing.write_packs(project, plan, tmp_path / "packs")[0],
            lambda: packing.hand_in(project, tmp_path / "stick"),
            lambda: snapshots.take_snapshot(project, "merge"),
        ):
            mac.clear()
            file = write()
            assert {file.stat().st_ino, file.parent.stat().st_ino} <= mac
        with project.db.read() as connection:
            assert connection.execute("PRAGMA fullfsync").fetchone() == (1,)


@not_on_windows("it plays macOS, which needs fcntl")
def test_on_a_played_mac_a_network_drive_gets_a_plain_flush(tmp_path, mac, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOTSUP, "Operation not supported")

    plain = []
    monkeypatch.setattr("fcntl.fcntl", unsupported)
    monkeypatch.setattr(os, "fsync", plain.append)
    atomic.write_text(tmp_path / "out", "new")
    assert len(plain) == 2


def test_a_delivery_holds_nothing_of_the_system_that_wrote_it(tmp_path):
    steps = [{"text": "one\ntwo", "labels": [{"annotator": "ann", "reward": 1}]}]
    with Project(make_project(tmp_path, [{"problem": "Count.", "steps": steps}])) as project:
        for name in ("potato", "trl", "xlsx"):
            export(project, tmp_path / "out" / name, ExportOptions(name, card=True))
        sync(project, tmp_path / "out")
    texts = [it for it in (tmp_path / "out").iterdir() if it.name != "xlsx" and it.suffix != ".csv"]
    assert len(texts) == 10 and not [it for it in texts if b"\r" in it.read_bytes()]
    with ZipFile(tmp_path / "out" / "xlsx") as book:
        assert b"one\ntwo" in book.read("xl/worksheets/sheet1.xml")
        assert {it.create_system for it in book.infolist()} == {3}
