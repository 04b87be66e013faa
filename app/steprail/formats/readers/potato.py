"""Potato's prm_training_data.jsonl, which Steprail also writes: labels by trace id and index."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from steprail.domain.labels import Reward
from steprail.domain.questions import STEP
from steprail.formats import potato_questions
from steprail.formats.readers import values
from steprail.formats.readers.base import Attachment, Layout, TurnAnswer, with_speakers
from steprail.formats.readers.options import ReadOptions
from steprail.formats.records import BadRecord, Fields, Record, as_id, as_int, as_structure, lookup


class Potato(Layout):
    formats = ("potato",)

    @classmethod
    def claims(cls, fields: Fields, options: ReadOptions) -> bool:
        steps = as_structure(fields.get("steps"))
        if potato_questions.holds_answers(fields):
            return True
        if "instance_id" not in fields or not isinstance(steps, list):
            return False
        if not steps:
            return "annotator" in fields and ("answers" in fields or "context_after" in fields)
        return any(isinstance(step, dict) and {"index", "reward"} <= set(step) for step in steps)

    def fit(self, sample: Sequence[Fields]) -> None:
        options = self.options
        self.keys |= {"id": options.id_key or "instance_id", "problem": "problem"}
        self.keys |= {
            "steps": "steps",
            "annotator": "annotator",
            "mode": "mode",
            "review": "review",
            "steps after": "context_after",
            "answers": "answers",
            "questions": "asked",
        }

    def read(self, record: Record) -> Iterable[Attachment]:
        fields = record.fields
        if potato_questions.holds_answers(fields):
            return list(self._scheme_answers(fields))
        trace_id = as_id(lookup(fields, self.keys["id"]), self.keys["id"], record.tabular)
        if not trace_id:
            raise BadRecord(f"the field '{self.keys['id']}' is missing")
        rows = values.objects(fields.get("steps"), "steps")
        context = [step for row in rows for step in values.objects(row.get("context"), "context")]
        context += values.objects(fields.get("context_after"), "context_after")
        quoted = {
            as_int(step.get("index"), "index"): step
            for step in (*context, *rows)
            if step.get("text") is not None
        }
        said = []
        for row in rows:
            item = values.said(as_int(row.get("index"), "index"), row)
            is_zero = item.label and item.label.reward is Reward.NEUTRAL
            if is_zero and self._zero_is_unmarked(fields, row):
                self.notice(
                    "A reward of 0 was read as not labelled, since there is no neutral label."
                )
            else:
                said.append(item)
        unlabelled = (values.said(as_int(it.get("index"), "index"), it) for it in context)
        said += [
            it._replace(label=None, suggestion=None) for it in unlabelled if it.note or it.links
        ]
        trace = None
        if quoted and sorted(quoted) == list(range(len(quoted))):
            steps = [quoted[index] for index in sorted(quoted)]
            parts = [(values.text(step, "text"), values.kind(step)) for step in steps]
            trace = with_speakers(
                self.trace(record, self.text(record, "problem") or "", parts), steps
            )
        listed = max((as_int(row.get("index"), "index") + 1 for row in rows), default=0)
        first_error = fields.get("mode") == "first_error"
        name, review = self.annotator(record), values.answered(fields)
        return [Attachment(trace_id, name, said, trace, listed, first_error, review)]

    def _scheme_answers(self, fields: Fields) -> Iterator[Attachment]:
        annotator = values.text(fields, "user_id") or self.options.annotator
        on_steps = {it.name for it in self.options.questions if it.on == STEP}
        for item, schemes in potato_questions.items(fields):
            by_turn = {
                name: it for name, it in schemes.items() if name in on_steps and "_data" in it
            }
            whole = {name: it for name, it in schemes.items() if name not in by_turn}
            answers, left_out = potato_questions.answers(whole, self.options.questions)
            for name in left_out:
                self.notice(f"Left out: '{name}', which this project does not ask in that way.")
            review, turns = values.answered({"answers": answers}), list(_turn_answers(by_turn))
            yield Attachment(str(item), annotator, (), None, review=review, turn_answers=turns)

    def _zero_is_unmarked(self, fields: Fields, row: Fields) -> bool:
        """Without a neutral label, a 0 that nobody vouches for cannot be a judgement."""
        if row.get("how") or row.get("verified") is True:
            return False
        return not self.options.allow_neutral or fields.get("mode") == "first_error"


def _turn_answers(schemes: Mapping[str, Fields]) -> Iterator[TurnAnswer]:
    for name, scheme in schemes.items():
        for turn, speaker, value in potato_questions.turn_answers(scheme):
            for answer in values.answers({"answers": {name: value}})["answers"].values():
                yield TurnAnswer(turn, speaker, name, answer)
