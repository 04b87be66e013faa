"""SWE-agent trajectories: a thought, an action and an observation for each turn."""

from collections.abc import Iterable, Sequence

from steprail.domain.work import TraceRecord
from steprail.formats.conversations import blocks
from steprail.formats.conversations.messages import read_messages
from steprail.formats.conversations.taking import copied, left_over
from steprail.formats.conversations.transcript import Transcript
from steprail.formats.readers import values
from steprail.formats.readers.base import Layout
from steprail.formats.readers.options import ReadOptions
from steprail.formats.records import Fields, Record, as_structure


class SweAgent(Layout):
    formats = ("swe-agent",)

    @classmethod
    def claims(cls, fields: Fields, options: ReadOptions) -> bool:
        turns = as_structure(fields.get("trajectory"))
        if options.source_key or options.steps_key not in (None, "trajectory"):
            return False
        if not isinstance(turns, list) or not isinstance(as_structure(fields.get("history")), list):
            return False
        return any(isinstance(it, dict) and "action" in it and "role" not in it for it in turns)

    def fit(self, sample: Sequence[Fields]) -> None:
        self.use("conversation", "trajectory")
        self.use_problem(sample)

    def read(self, record: Record) -> Iterable[TraceRecord]:
        turns = copied(values.steps(record.fields.get("trajectory"), "trajectory"))
        said = Transcript()
        read_messages(turns, "trajectory", said)
        history = values.objects(record.fields.get("history"), "history")
        asked = (it for it in history if it.get("role") == "user" and not it.get("is_demo"))
        problem = self.text(record, "problem")
        problem = problem or blocks.take_result(copied(next(asked, {})), ("content",), said)
        text, parts = said.joined()
        meta = {"trajectory": rest} if (rest := left_over(turns)) else {}
        return [TraceRecord(self.trace(record, problem, text, said, parts=parts, meta=meta))]
