"""SWE-agent trajectories: a thought, an action and an observation for each turn."""

from collections.abc import Iterable, Sequence

from steprail.domain.trace import Kind
from steprail.domain.work import TraceRecord
from steprail.formats.readers import values
from steprail.formats.readers.base import Layout, ReadOptions
from steprail.formats.readers.conversation import text_of
from steprail.formats.records import Fields, Record, as_structure


class SweAgent(Layout):
    formats = ("swe-agent",)

    @classmethod
    def claims(cls, fields: Fields, options: ReadOptions) -> bool:
        turns = as_structure(fields.get("trajectory"))
        if options.source_key or options.steps_key not in (None, "trajectory"):
            return False
        return isinstance(turns, list) and any(
            isinstance(turn, dict) and "action" in turn and "role" not in turn for turn in turns
        )

    def __init__(self, sample: Sequence[Fields], options: ReadOptions) -> None:
        super().__init__(sample, options)
        self.use("steps", "trajectory")
        self.use_problem(sample)

    def read(self, record: Record) -> Iterable[TraceRecord]:
        parts = []
        for turn in values.steps(record.fields.get("trajectory"), "trajectory"):
            for name, kind in (("thought", Kind.REASONING), ("action", Kind.TOOL_CALL)):
                if text := text_of(turn.get(name)).strip():
                    parts.append((text, kind))
            if turn.get("observation") is not None:
                parts.append((text_of(turn["observation"]), Kind.OBSERVATION))
        history = values.objects(record.fields.get("history"), "history")
        asked = (it for it in history if it.get("role") == "user" and not it.get("is_demo"))
        problem = self.text(record, "problem") or text_of(next(asked, {}).get("content"))
        return [TraceRecord(self.trace(record, problem, parts))]
