"""Dealing, labelling and merging real files without a window."""

import shutil
import sqlite3
from contextlib import closing

from making import write_lines
from steprail.domain import label_actions
from steprail.domain.labels import Reward
from steprail.project import Project
from steprail.project.importing.files import ImportOptions, ReadOptions, import_files
from steprail.project.labelling.labeller import Labeller, UndoEntry
from steprail.project.team import dealing, merging, packing


def records(count, steps=2, prefix="t", **fields):
    return [
        {
            "id": f"{prefix}{n}",
            "problem": f"Problem {prefix}{n}.",
            "steps": [f"Step {at} of {prefix}{n}. It has two sentences." for at in range(steps)],
            **fields,
        }
        for n in range(count)
    ]


def add(path, new, annotator="imported", gold=False):
    file = write_lines(path.with_suffix(".jsonl"), new)
    with Project(path, write=True) as project:
        import_files(project, [file], ImportOptions(ReadOptions(annotator=annotator), gold=gold))


def deal(path, names, folder="packs", **options):
    """Returns the plan and each person's file."""
    with Project(path, write=True) as project:
        plan = dealing.plan(project, dealing.DealOptions(names, **options))
        files = packing.write_packs(project, plan, path.parent / folder)
    return plan, dict(zip(names, files, strict=True))


def merge(path, *files, dry_run=False):
    with Project(path, write=True) as project:
        return merging.merge(project, files, dry_run)


def copy(path, name):
    return shutil.copyfile(path, path.with_name(f"{name}.steprail"))


def label(path, name, number, *rewards):
    """From the trace's first step on; None passes over one."""
    with Project(path, write=True) as project:
        person = Labeller(project, name)
        for index, reward in enumerate(rewards):
            if reward is not None:
                sheet = person.sheet(number)
                events = label_actions.mark(
                    sheet, index, Reward(reward), project.settings, None, 1.5
                )
                person.do(UndoEntry("label", number, index, events))


def rows(path, query, *values):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(query, values).fetchall()


def ids(path):
    return [it for (it,) in rows(path, "SELECT id FROM traces ORDER BY number")]


def rewards(path, name):
    """By trace id, for the traces that the person has worked on."""
    with Project(path) as project:
        sheets = [it.sheet(name) for it in project.records() if name in it.works]
    return {
        sheet.trace.id: [it and int(it.reward) for it in map(sheet.label, range(len(sheet.steps)))]
        for sheet in sheets
    }
