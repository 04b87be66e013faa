"""A process reward model as a judge. It reads the text that the `trl` export gives a trainer.

It never sees the guidelines or a reference. TRL cuts each row at `max_length` and this does not, so
a late step may lie beyond what the model saw in training.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from steprail.assist.judges.evidence import LEAST_WORTH_READING, left_out_note, with_documents
from steprail.assist.judges.quick_local import BaseJudge, file_hash, model_process
from steprail.assist.judges.replies import Ask, Reply
from steprail.assist.models.catalogue import listing_of
from steprail.assist.models.reward_model import only_scores
from steprail.domain.errors import SteprailError
from steprail.domain.judges import PRM
from steprail.domain.labels import Reward, Suggestion
from steprail.domain.settings import Settings
from steprail.domain.trace import Cut, Document, Trace
from steprail.formats.writers.turns import script_of

_WORDING = "trl-1"
"""The `prompt_version`. The rest of what the model reads is in its file, and so in its hash."""


class RewardJudge(BaseJudge):
    writes = False

    def __init__(self, model: Path, settings: Settings, background: bool, context: int) -> None:
        super().__init__(model.name, settings, "")
        self.model, self.source = model, (PRM, "", _WORDING)
        self.may_know_labels = not listing_of(model)
        self._reading: tuple[str, Cut] | None = None
        self._turns: dict[int, int] = {}
        """For each graded step, its place among those."""
        self._documents_note, self._saw_documents = "", False
        runner = "steprail.assist.llama.reward_scorer:RewardScorer"
        self.worker = model_process(runner, model, background, context, writes=False)

    def load(self) -> None:
        self.worker.call("ready")
        self.source = PRM, file_hash(self.model), _WORDING

    def verdict(self, trace: Trace, steps: Cut, index: int) -> Suggestion | None:
        if self._reading != (trace.key, steps):
            self._begin(trace, steps)
        score = self.worker.call("score", self._turns[index])
        if score is None:
            return None
        p_incorrect, first_read, self._states[steps[index].span] = score
        left_out = list(self._turns)[first_read - 1] + 1 if first_read else 0
        note = f"{self._documents_note} {left_out_note(left_out)}".strip()
        suggestion = self._suggestion(trace, p_incorrect, note)
        return replace(suggestion, saw=("documents",) if self._saw_documents else ())

    def _begin(self, trace: Trace, steps: Cut) -> None:
        """The documents lose their ends until the steps have room."""
        most = max((len(it.text) for it in trace.documents), default=0)
        kept, self._documents_note = trace.documents, ""
        while True:
            prompt, turns = script_of(replace(trace, documents=kept), steps)
            texts = [it.lead_in + it.text for it in turns]
            if self.worker.call("begin", prompt, texts) or not most:
                break
            most = most * 2 // 3 if most * 2 // 3 >= LEAST_WORTH_READING else 0
            kept = tuple(Document(it.title, it.text[:most]) for it in trace.documents if most)
            self._documents_note = with_documents("", trace.documents, most).note
        self._saw_documents = bool(kept)
        self._turns = {it.position: number for number, it in enumerate(turns)}
        self._reading, self._states = (trace.key, steps), {}

    def reason(self, trace: Trace, steps: Cut, index: int, reward: Reward | None) -> str:
        raise SteprailError(only_scores(self.name))

    def reply(self, ask: Ask, meanwhile: Callable[[], None]) -> Reply:
        raise SteprailError(only_scores(self.name))

    def interrupt(self) -> None:
        self.worker.interrupt()

    def close(self) -> None:
        self.worker.close()
