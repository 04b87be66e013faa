"""The work that `kills.py` interrupts, and what must be true of the files afterwards.

Each job works in the current folder. `run` calls `acknowledge(n)` when it would tell a person that
n pieces of work are saved; `inspect` gets the last such n, and says in a word what it found.
"""

import json
import random
import shutil
import sqlite3
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

from steprail.domain import label_actions
from steprail.domain.errors import SteprailError
from steprail.domain.labels import Reward
from steprail.project import Project
from steprail.project.importing.files import import_files
from steprail.project.labelling.labeller import Labeller, UndoEntry
from steprail.project.labelling.saver import Saver
from steprail.project.recovery import putting_back, restoring, snapshots
from steprail.project.sync import folder as syncing
from steprail.project.team import dealing, merging, packing
from steprail.store.file import connecting
from steprail.store.schema import tables, upgrade

WORK = Path("work.steprail")
TRACES, STEPS = 40, 5


def write_traces(first, path=Path("traces.jsonl")):
    chance = random.Random(first)
    with path.open("w") as file:
        for n in range(first, first + TRACES):
            steps = [
                {
                    "text": " ".join(f"w{chance.randrange(999)}" for _ in range(40)),
                    "labels": [{"annotator": "old", "reward": chance.choice([1, -1])}],
                }
                for _ in range(STEPS)
            ]
            print(json.dumps({"id": f"t{n}", "problem": f"Find {n}.", "steps": steps}), file=file)
    return path


def new_project():
    with Project(WORK, create=True) as project:
        import_files(project, [write_traces(0)])


def script(seed, length, traces):
    """Labels, many on a step that has one already. None is an undo."""
    chance = random.Random(seed)
    return [
        None
        if chance.random() < 0.1
        else (chance.randint(1, traces), chance.randrange(STEPS), chance.choice(list(Reward)))
        for _ in range(length)
    ]


def press(labeller, key):
    if key is None:
        labeller.undo()
        return
    number, index, reward = key
    settings = labeller.project.settings
    if events := label_actions.mark(labeller.sheet(number), index, reward, settings):
        labeller.do(UndoEntry("label", number, index, events))


def label(path, name, seed):
    with Project(path, write=True) as project, project.db.write():
        labeller = Labeller(project, name)
        for key in script(seed, 150, project.trace_count()):
            press(labeller, key)


def content(path=WORK):
    """Every row, once every page and row is found sound."""
    with Project(path) as project:
        project.db.verify(every_row=True)
        with project.db.read() as connection:
            rows = {
                name: set(connection.execute(f"SELECT * FROM {name}"))
                for name in tables.TABLES
                if name not in ("properties", "aliases")
            }
            search = "SELECT rowid FROM search WHERE search MATCH 'find'"
            return rows | {"search": set(connection.execute(search))}


class Job:
    """By default, all or nothing: the project is as before or as after."""

    again = False
    """Whether this is the run that follows the interrupted one."""

    def prepare(self):
        new_project()

    def study(self, finished):
        """Called in the prepared folder. `finished` is a copy in which the job has run."""
        self.before, self.after = content(), content(finished / WORK)
        assert self.before != self.after

    def inspect(self, acknowledged):
        found = content()
        assert found == self.after or (found == self.before and not acknowledged)
        return "done" if found == self.after else "undone"

    def inspect_after_a_kill(self, acknowledged):
        """A draft has a hidden name only for the instant that it is still empty, or is whole."""
        if sys.platform != "linux":  # Only Linux has files with no name.
            return
        for draft in Path().rglob("*.part"):
            data = draft.read_bytes()
            if data.startswith(b"SQLite"):
                content(draft)
            elif data and draft.parent.name == "sync":
                assert data in (*self.before.values(), *self.after.values())
            elif data:
                json.loads(data)


class Import(Job):
    def prepare(self):
        new_project()
        write_traces(TRACES)

    def run(self, acknowledge, mend):
        with Project(WORK, create=True) as project:
            import_files(project, [Path("traces.jsonl")])
            acknowledge(1)


class FirstImport(Import):
    def prepare(self):
        write_traces(0)

    def study(self, finished):
        self.after = content(finished / WORK)
        self.before = {name: set() for name in self.after}

    def inspect(self, acknowledged):
        return super().inspect(acknowledged) if acknowledged or WORK.exists() else "undone"


class Merge(Job):
    def prepare(self):
        new_project()
        with Project(WORK, write=True) as project:
            plan = dealing.plan(project, dealing.DealOptions(annotators=["a", "b"], overlap=0.5))
            self.packs = packing.write_packs(project, plan, Path("packs"))
        for seed, pack in enumerate(self.packs):
            label(pack, pack.stem, seed)
        self.untouched = [pack.read_bytes() for pack in self.packs]

    def run(self, acknowledge, mend):
        with Project(WORK, write=True) as project:
            merging.merge(project, self.packs)
            acknowledge(1)

    def inspect(self, acknowledged):
        assert [pack.read_bytes() for pack in self.packs] == self.untouched
        return super().inspect(acknowledged)


class Migration(Job):
    def prepare(self):
        new_project()
        label(WORK, "ann", 0)
        with closing(sqlite3.connect(WORK)) as raw, raw:
            raw.execute("UPDATE traces SET batch = NULL")  # Format 0002 had no batches.
        self.rows = content()
        source = WORK.rename("source.steprail")
        WORK.touch()
        with closing(connecting.connect(WORK)) as raw:
            raw.execute(f"PRAGMA application_id={connecting.APPLICATION_ID}")
            upgrade.upgrade(raw, "0002")
            raw.execute("ATTACH ? AS source", [str(source)])
            for name in ("properties", "traces", "events", "progress"):
                columns = ", ".join(
                    f'"{it[1]}"' for it in raw.execute(f"PRAGMA table_info({name})")
                )
                raw.execute(f"INSERT INTO {name} SELECT {columns} FROM source.{name}")
            raw.execute("INSERT INTO search (rowid, words) SELECT number, problem FROM traces")
        source.unlink()

    def study(self, finished):
        assert (self.format(WORK), self.format(finished / WORK)) == ("0002", tables.REVISION)

    def run(self, acknowledge, mend):
        with Project(WORK, write=True):
            acknowledge(1)

    def inspect(self, acknowledged):
        assert content() == self.rows
        done = self.format(WORK) == tables.REVISION
        assert done or not acknowledged
        assert not done or snapshots.snapshots_of(WORK) or list(Path().glob("*.snapshot"))
        return "done" if done else "undone"

    @staticmethod
    def format(path):
        with closing(sqlite3.connect(path)) as raw:
            return raw.execute("SELECT * FROM alembic_version").fetchone()[0]


class Sync(Job):
    def prepare(self):
        new_project()
        self.run(lambda _: None, None)
        label(WORK, "ann", 0)

    def study(self, finished):
        self.rows, self.before, self.after = content(), self.files(Path()), self.files(finished)
        assert all(self.before[name] != self.after[name] for name in syncing.NAMES)

    def run(self, acknowledge, mend):
        with Project(WORK) as project:
            syncing.sync(project, Path("sync"))
            acknowledge(1)

    def inspect(self, acknowledged):
        found = self.files(Path())
        assert all(found[name] in (self.before[name], self.after[name]) for name in found)
        if acknowledged or found[syncing.MANIFEST] == self.after[syncing.MANIFEST]:
            assert found == self.after
        assert content() == self.rows
        return "done" if found == self.after else "undone" if found == self.before else "partly"

    @staticmethod
    def files(folder):
        return {name: (folder / "sync" / name).read_bytes() for name in syncing.NAMES}


class Labelling(Job):
    """As the window does it: a saver's thread commits, and another takes a snapshot."""

    KEYS = script(1, 40, traces=3)

    def study(self, finished):
        """The labels after each number of keys, worked out without Steprail."""
        self.states, history = [{}], []
        for key in self.KEYS:
            if key and self.states[-1].get(key[:2]) == key[2]:
                self.states.append(self.states[-1])
            elif key:
                history.append(self.states[-1])
                self.states.append(self.states[-1] | {key[:2]: key[2]})
            else:
                self.states.append(history.pop() if history else self.states[-1])
        self.rows, self.prepared = content(), WORK.read_bytes()

    def run(self, acknowledge, mend):
        with Project(WORK, write=True) as project:
            saver = Saver(project, lambda: None)
            labeller = Labeller(project, self.annotator, saver)
            snapshot = threading.Thread(target=self.snapshot, args=[project])
            for done, key in enumerate(self.KEYS, 1):
                if done == 10:
                    snapshot.start()
                try:
                    press(labeller, key)
                except SteprailError:  # The next trace cannot be read.
                    mend()
                    press(labeller, key)
                time.sleep(0.0005)
                if done % 3 == 1 and saver.flush():
                    acknowledge(done)
            snapshot.join()
            mend()
            assert saver.flush(), saver.error
            acknowledge(len(self.KEYS))
            saver.stop()

    @staticmethod
    def snapshot(project):
        with suppress(SteprailError):
            snapshots.take_routine_snapshot(project, lambda _: None)

    def inspect(self, acknowledged):
        assert content()["events"] >= self.rows["events"]
        assert self.labels(WORK) in self.states[acknowledged:]
        with Project(WORK, write=True) as project:
            putting_back.put_back(project, putting_back.waiting_here(project))
        assert self.labels(WORK) in self.states[acknowledged:]
        return {0: "undone", len(self.KEYS): "done"}.get(acknowledged, "partly")

    def inspect_after_a_kill(self, acknowledged):
        """A snapshot and the logbook have every label too."""
        super().inspect_after_a_kill(acknowledged)
        if snapshots.snapshots_of(WORK):
            restored = restoring.restore(WORK, out=Path("restored", WORK)).path
            assert self.labels(restored) in self.states[acknowledged:]
            shutil.rmtree(restored.parent)
        self.replace(acknowledged)

    def replace(self, acknowledged):
        """A copy from before the first key takes the file's place, in each of three ways."""
        self.inspect(acknowledged)
        other = Path("other.steprail")
        for way in ("swap", "overwrite", "rename"):
            if way == "swap" and sys.platform == "win32":  # An open file cannot be replaced there.
                continue
            with Project(WORK, write=True) as project:
                putting_back.on_opening(project)
                (WORK if way == "overwrite" else other).write_bytes(self.prepared)
                if way == "swap":
                    other.replace(WORK)
                with suppress(SteprailError), project.db.write():  # It must do no harm.
                    pass
            if way == "rename":
                WORK.unlink()
                with Project(other, write=True) as project:
                    assert not any(putting_back.on_opening(project))
                    if waiting := putting_back.waiting_elsewhere(project):
                        putting_back.put_back(project, waiting)
                other.rename(WORK)
            else:
                with Project(WORK, write=True) as project:
                    putting_back.on_opening(project)
            assert content() and self.labels(WORK) in self.states[acknowledged:], way

    @property
    def annotator(self):
        return "bob" if self.again else "ann"

    def labels(self, path):
        with Project(path) as project:
            sheets = {number: project.record(number).sheet(self.annotator) for number in (1, 2, 3)}
        return {
            (number, index): found.reward
            for number, sheet in sheets.items()
            for index in range(STEPS)
            if (found := sheet.label(index))
        }


JOBS = (Labelling, Import, Merge, Migration, Sync, Labelling, FirstImport)
