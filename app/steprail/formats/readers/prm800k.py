"""PRM800K: the path that the labeller took, with the other rated completions kept beside it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from steprail.domain.labels import Review
from steprail.domain.trace import Kind
from steprail.domain.work import Dossier, Work
from steprail.formats.readers import values
from steprail.formats.readers.base import IMPORTED, Layout, ReadOptions, Said, dossier_of
from steprail.formats.records import BadRecord, Fields, Record, as_int, lookup


class Prm800k(Layout):
    formats = ("prm800k",)

    @classmethod
    def claims(cls, fields: Fields, options: ReadOptions) -> bool:
        listed = isinstance(lookup(fields, "label.steps"), list)
        return listed and not (options.source_key or options.steps_key)

    def __init__(self, sample: Sequence[Fields], options: ReadOptions) -> None:
        super().__init__(sample, options)
        self.use("problem", options.problem_key or "question.problem")
        self.use("reference answer", "question.ground_truth_answer")
        self.use("steps", "label.steps")
        self.use("labels", "label.finish_reason")
        self.use("annotator", "labeler")

    def read(self, record: Record) -> Iterable[Dossier]:
        fields = record.fields
        finish = lookup(fields, "label.finish_reason")
        planned = lookup(fields, "question.pre_generated_steps")
        planned = planned if isinstance(planned, list) else []
        path: list[tuple[Fields, list[Fields]]] = []
        left_over: list[Fields] = []
        for index, step in enumerate(values.objects(lookup(fields, "label.steps"), "label.steps")):
            completions = values.objects(step.get("completions"), "completions")
            taken = _taken(step, completions)
            ends = taken is None
            if taken is None:
                # Nothing was chosen. The step that ended the trace is the one that was put to
                # the labeller, or else the first that they rejected.
                put = (c for c in completions if [c.get("text")] == planned[index : index + 1])
                rejected = (
                    c for c in completions if c.get("rating") == -1 and finish == "found_error"
                )
                taken = next(put, None) or next(rejected, None)
            if taken is None:
                left_over = completions
            else:
                path.append((taken, [c for c in completions if c is not taken]))
            if ends:
                break
        if not path and planned:  # Given up before the first step.
            path = [({"text": text}, []) for text in planned]
        elif not path and left_over:
            path, left_over = [(left_over[0], left_over[1:])], []
        trace = self.trace(
            record,
            self.text(record, "problem") or "",
            [(values.text(taken, "text"), Kind.REASONING) for taken, _ in path],
            extras={"alternatives": left_over} if left_over else {},
        )
        extras = {}
        for step_, (taken, others) in zip(trace.steps, path, strict=True):
            extra: Fields = {"alternatives": others} if others else {}
            if taken.get("source") == "human":
                extra["written_by_labeler"] = True
            if extra:
                extras[step_.span] = extra
        said = [
            Said(index, IMPORTED[values.reward(taken["rating"], "rating")])
            for index, (taken, _) in enumerate(path)
            if taken.get("rating") is not None
        ]
        dossier = dossier_of(replace(trace, step_extras=extras), self.annotator(record), said)
        if finish in ("bad_problem", "give_up"):
            work = dossier.works.setdefault(self.annotator(record), Work())
            work.review = Review(flag="flagged", reason=finish)
        return [dossier]


def _taken(step: Fields, completions: list[Fields]) -> Fields | None:
    if step.get("chosen_completion") is not None:
        chosen = as_int(step["chosen_completion"], "chosen_completion")
        if not 0 <= chosen < len(completions):
            raise BadRecord(f"'chosen_completion' is {chosen}, of {len(completions)} completions")
        return completions[chosen]
    written = step.get("human_completion")
    if isinstance(written, str):
        written = {"text": written}
    return {**written, "source": "human"} if isinstance(written, dict) else None
