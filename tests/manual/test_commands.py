"""Each page's commands, run in order in a new folder, with experts who label what is dealt."""

import re
import shlex
from pathlib import Path
from unittest.mock import patch

import pytest
import typer

import teams
from making import read_lines, working, write_lines
from manual.pages import MANUAL, command_lines, name_of
from steprail.cli import main
from steprail.project import Project
from steprail.project.team import packing, packs

TOO_BIG_TO_RUN = re.compile(
    r"^steprail (model get|model add|kit|rollouts(?!.*--estimate))"
    r"|--endpoint|--cascade|--judge (deliberate|critic|prm)| [A-Z]{3,}\b"
)
"""These need a network, an installer or a large model, or have a placeholder. They are parsed."""


def sums(numbers, labelled=False):
    """Every other one has an error. Each problem has two answers."""
    for number in numbers:
        a, slip = number // 2 + 2, number % 2
        record = {
            "id": f"case-{number}",
            "problem": f"What is {a} + 3?",
            "steps": [f"Add 3 to {a}.", f"{a} + 3 = {a + 3 + slip}."],
            "answer": str(a + 3),
        }
        yield record | {"labels": [1, -1 if slip else 1]} if labelled else record


def give_files(folder, model):
    write_lines(folder / "traces.jsonl", sums(range(12)))
    write_lines(folder / "week-2.jsonl", sums(range(12, 20)))
    write_lines(folder / "gold.jsonl", sums(range(20, 40), labelled=True))
    (folder / "runs.csv").write_text("id,question,output\nrun-1,What is 2 + 3?,It is 5.\n")
    (folder / "returned").mkdir()
    return {"model.gguf": str(model)}


def give_a_labelled_project(path):
    Project(path, create=True).close()
    for name in ("ann", "bob"):
        teams.add(path, list(sums(range(12), labelled=True)), name)
    with working(path) as window:
        window.snapshot()


def work_and_hand_in(pack, stick):
    """Bob passes every step, and Cy never finishes."""
    with Project(pack) as project:
        name, records = packs.owner(project), list(project.numbered())
    if "review" not in pack.stem:
        for number, record in records[:-1] if name == "cy" else records:
            wrong = int(record.trace.id.removeprefix("case-")) % 2 and name != "bob"
            teams.label(pack, name, number, 1, -1 if wrong else 1)
    with Project(pack) as project:
        packing.hand_in(project, stick)


def parse(arguments):
    """With the real command line, up to the point where a command would start."""
    app = main.command_line()
    for group in (app, *(it.typer_instance for it in app.registered_groups)):
        for command in group.registered_commands:
            command.cls = ParsedOnly
    app(arguments, prog_name="steprail", standalone_mode=False)


class ParsedOnly(typer.core.TyperCommand):
    def invoke(self, context):
        return None


def run(arguments):
    """In this process, since starting one for each line would take most of the time."""
    with patch("steprail.ui.app.launch") as launch, patch("gc.disable"), patch("gc.freeze"):
        try:
            main._dispatch(arguments)
        except SystemExit as ending:
            assert not ending.code
        else:
            assert launch.call_args.args[0].is_file()


@pytest.mark.parametrize("page", list(filter(command_lines, MANUAL)), ids=name_of)
def test_the_commands_of(page, tmp_path, starter_model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stand_ins = give_files(tmp_path, starter_model)
    for line in command_lines(page):
        print(line)
        arguments = [stand_ins.get(it, it) for it in shlex.split(line, comments=True)[1:]]
        if TOO_BIG_TO_RUN.search(line.partition(" #")[0]):
            parse(arguments)
            continue
        for project in (Path(it) for it in arguments[1:2] if it.endswith(".steprail")):
            if not project.exists() and arguments[0] != "import":
                give_a_labelled_project(project)
        if arguments[0] == "merge":
            for pack in sorted(Path("packs").glob("*.steprail")):
                work_and_hand_in(pack, Path("returned"))
                if pack.stem == "ann":
                    stand_ins["case-7"] = min(teams.ids(pack), key=lambda it: int(it[5:]))
                pack.unlink()
        if arguments[0] == "prelabel":
            arguments += ["--limit", "1"]  # Each trace takes the model a second or two.
        run(arguments)
    if page.name == "lead.md":
        assert len(read_lines(tmp_path / "train.jsonl")) >= 10


def test_a_line_that_is_only_parsed_can_fail():
    parse(["model", "get", "starter"])
    with pytest.raises(Exception, match="No such option"):
        parse(["model", "get", "starter", "--too", "stick"])
