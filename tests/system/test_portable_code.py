"""Calls that work on Linux and go wrong elsewhere, looked for in all of the source."""

import ast
from functools import cache
from pathlib import Path

import pytest

import steprail

SOURCE = Path(steprail.__file__).parent


@cache
def calls():
    return [
        (file.relative_to(SOURCE).as_posix(), node)
        for file in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute)
    ]


def name_of(call):
    return call.func.id if isinstance(call.func, ast.Name) else call.func.attr


def owner_of(call):
    return ast.unparse(call.func.value) if isinstance(call.func, ast.Attribute) else ""


def moves_or_flushes_a_file(call):
    name, owner = name_of(call), owner_of(call)
    if name in ("rename", "replace", "remove", "move") and owner in ("os", "shutil"):
        return True
    if name == "replace":  # A string's takes two arguments, and a value's takes keywords.
        return bool(owner) and len(call.args) == 1 and not call.keywords
    return name in ("unlink", "rmtree", "TemporaryDirectory", "fsync", "fdatasync")


def leaves_text_to_the_system(call):
    name, keywords = name_of(call), {it.arg for it in call.keywords}
    words = [it.value for it in call.args if isinstance(it, ast.Constant)]
    if name == "read_text":
        return not call.args and "encoding" not in keywords
    if name == "write_text" and owner_of(call) not in ("", "atomic"):
        return not keywords >= {"encoding", "newline"}
    mode = next((it for it in words if isinstance(it, str) and set(it) <= set("rwaxbt+")), "")
    if name == "open" and mode and "b" not in mode:
        return not keywords >= ({"encoding"} if mode == "r" else {"encoding", "newline"})
    return False


def starts_a_process(call):
    name, owner = name_of(call), owner_of(call)
    return owner == "subprocess" or (owner == "os" and name in ("system", "popen", "fork"))


def opens_sqlite_by_path(call):
    in_memory = [ast.unparse(it) for it in call.args] == ["':memory:'"]
    return (owner_of(call), name_of(call)) == ("sqlite3", "connect") and not in_memory


@pytest.mark.parametrize(
    ("is_risky", "example", "allowed"),
    [
        # The lock's file may be the next writer's by then, which no wait would end.
        (moves_or_flushes_a_file, "draft.replace(target)", {"system/atomic.py", "system/lock.py"}),
        (leaves_text_to_the_system, "path.open('w', encoding='utf-8')", set()),
        # Any other would show a console window on Windows.
        (starts_a_process, "subprocess.run(command)", {"system/helper_process.py"}),
        (opens_sqlite_by_path, "sqlite3.connect(path)", {"store/file/connecting.py"}),
    ],
)
def test_such_calls_are_only_where_each_system_is_provided_for(is_risky, example, allowed):
    assert is_risky(ast.parse(example, mode="eval").body)
    found = [(file, call.lineno) for file, call in calls() if is_risky(call)]
    assert [it for it in found if it[0] not in allowed] == []


def test_the_window_inverts_no_flags():
    """On Windows `~ShiftModifier` lacks Ctrl and Alt too, so that Alt+1 would be the label 1."""
    trees = {file: ast.parse(file.read_bytes()) for file in (SOURCE / "ui").rglob("*.py")}
    nodes = [(file, node) for file, tree in trees.items() for node in ast.walk(tree)]
    assert nodes and not [file for file, node in nodes if isinstance(node, ast.Invert)]
