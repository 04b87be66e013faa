"""What mypy and import-linter cannot see of the code's layout."""

import re
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import grimp

import steprail

SOURCE = Path(steprail.__file__).parent


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions, and those only for types, count too."""
    graph = grimp.build_graph("steprail", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports) > 100


def test_everything_that_is_named_by_a_string_is_there():
    texts = (file.read_text("utf-8") for file in SOURCE.rglob("*.py"))
    named = {it for text in texts for it in re.findall(r'"(steprail[\w.]+):(\w+)"', text)}
    assert len(named) > 8
    for module, name in named:
        assert callable(getattr(import_module(module), name))


def test_no_folder_has_grown_past_25_modules():
    folders = {file.parent for file in SOURCE.rglob("*.py")}
    assert not [it for it in folders if len(list(it.glob("[!_]*.py"))) > 25]
