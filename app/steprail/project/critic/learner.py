"""The critic on a project: learning from its labels, and suggesting for the steps that are read."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from steprail.assist.judges.evidence import can_judge
from steprail.assist.judges.state_codec import unpack_states
from steprail.assist.signs import SIGNS, signs_of
from steprail.domain.badges import Thresholds
from steprail.domain.judges import CRITIC, MODEL_FREE
from steprail.domain.labels import PROJECT, JudgeSource, Suggestion
from steprail.domain.trace import Span
from steprail.domain.work import TraceRecord
from steprail.project.critic import critic_suggestions
from steprail.project.critic.labelled_traces import History
from steprail.project.project import Project
from steprail.quality.judges.critic_fit import Features, Lessons, Trial, hold_trial, too_few
from steprail.quality.judges.truth import StepPosition, Truth, cuts_of, places_of, truth_of
from steprail.store.queries import records, states
from steprail.store.schema.bulk import in_pages

MOST_TRACES, MOST_STEPS = 1000, 4000
"""Of each kind of label, the latest that the critic learns from: a refit must take seconds."""
_NOT_WORTH_SAVING = 0.005
_FALSE_CLAIM = SIGNS.index("false_claim")


class _Read(NamedTuple):
    """A step that the model has read."""

    number: int
    span: Span
    problem: str
    state: bytes
    """Empty if the model ran elsewhere."""
    scored: Suggestion
    signs: tuple[float, ...]
    place: StepPosition


class Labelled(NamedTuple):
    number: int
    record: TraceRecord
    truth: Truth


class Learner:
    """Only reads the project, so it can run in a process of its own."""

    def __init__(self, project: Project) -> None:
        self.history, self.trial = History(project), too_few()
        self.source: JudgeSource | None = None
        """Of the scores that the critic refines."""
        self.version = critic_suggestions.own_version(project)
        self._project = project
        self._learnt: dict[tuple[JudgeSource | None, int, Span, bool], tuple[bool, bool]] = {}

    def labelled(self) -> list[Labelled]:
        """The latest traces that people have labelled and a model has judged."""
        if not self._project.query(states.any_suggested, MODEL_FREE):
            return []
        numbers = self.history.update().judged(MOST_TRACES)
        return [
            Labelled(number, it, truth_of(it, self._project.settings, self.history.advised))
            for page in in_pages(numbers, 2)
            for number, it in self._load(page).items()
        ]

    def refit(self, labelled: Sequence[Labelled], source: JudgeSource | None = None) -> Trial:
        """Without a source, on the scores of the model that was used last."""
        self.source = source or self._project.query(states.newest_source)
        kept: dict[bool, list[tuple[_Read, bool]]] = {True: [], False: []}
        for number, record, truth in labelled:
            wrong = truth.aided | truth.unaided
            wanted = {s for s in wrong if len(kept[s in truth.unaided]) < MOST_STEPS}
            for step in self._read(number, record, wanted):
                if step.scored.may_know_labels:
                    continue
                kept[step.span in truth.unaided].append((step, wrong[step.span]))
        rows = [(*row, unaided) for unaided, found in kept.items() for row in found]
        rows.sort(key=lambda row: (row[0].number, row[0].span))
        learnt = {
            (self.source, step.number, step.span, bool(step.state)): (wrong, unaided)
            for step, wrong, unaided in rows
        }
        if not rows:
            self.trial = too_few()
        elif learnt != self._learnt:
            steps, wrongs, unaided = zip(*rows, strict=True)
            problems = [step.problem for step in steps]
            speaks = all(step.scored.calibrated for step in steps)
            self.trial = hold_trial(
                Lessons(_features(steps), np.array(wrongs), np.array(unaided), problems, speaks)
            )
        self._learnt = learnt
        return self.trial

    def suggest(self, numbers: Sequence[int], settled: int = 0) -> critic_suggestions.Criticism:
        """What is new or changed for these traces; for the `settled` one, only what is new."""
        loaded = self._load(numbers)
        steps = [step for number, it in loaded.items() for step in self._read(number, it)]
        if not steps or not self.trial.critic:
            return {}
        found: dict[int, list[tuple[Span, Suggestion]]] = {}
        judged = self.trial.critic.judge(_features(steps), [step.problem for step in steps])
        for step, p_incorrect, thresholds in zip(steps, *judged, strict=True):
            new = self._suggestion(step, round(float(p_incorrect), 6), thresholds)
            stored = loaded[step.number].suggestions[step.span]
            old = next((it for it in stored if it.source == new.source), None)
            if not old or (step.number != settled and _differs(old, new)):
                found.setdefault(step.number, []).append((step.span, new))
        return found

    def _suggestion(self, step: _Read, p_incorrect: float, thresholds: Thresholds) -> Suggestion:
        reward, confidence = thresholds.verdict(p_incorrect)
        why = "The model's score, set right by this project's labels."
        if step.signs[_FALSE_CLAIM]:
            why += " The checker found a false claim."
        return replace(
            step.scored,
            judge=CRITIC,
            reward=reward,
            confidence=confidence,
            p_incorrect=p_incorrect,
            reasoning=why,
            prompt_version=self.version,
            calibration=PROJECT,
        )

    def _load(self, numbers: Sequence[int]) -> dict[int, TraceRecord]:
        found = self._project.query(records.load, numbers)
        return {number: found[number] for number in numbers if number in found}

    def _read(
        self, number: int, record: TraceRecord, spans: Collection[Span] | None = None
    ) -> Iterator[_Read]:
        trace = record.trace
        scored = {
            span: it
            for span, found in record.suggestions.items()
            for it in found
            if it.source == self.source and it.p_incorrect is not None
            if spans is None or span in spans
        }
        if not self.source or not scored or not can_judge(trace):
            return
        kept = self._project.query(states.load, states.source_of(self.source), [number])[number]
        signs: dict[Span, tuple[float, ...]] = {}
        for cut in cuts_of(record):
            signs = signs_of(trace, cut) | signs
        for span, place in places_of(record).items():
            if span in scored:
                state = kept.get(span, b"")
                yield _Read(
                    number, span, trace.problem_key, state, scored[span], signs[span], place
                )


def _features(steps: Sequence[_Read]) -> Features:
    known = np.array([[bool(step.state)] for step in steps])
    signs = np.array([step.signs for step in steps])
    return Features(
        np.where(known, unpack_states([step.state for step in steps]), np.nan),
        np.array([step.scored.p_incorrect for step in steps]),
        signs[:, _FALSE_CLAIM],
        np.delete(signs, _FALSE_CLAIM, axis=1),
        [step.place for step in steps],
    )


def _differs(old: Suggestion, new: Suggestion) -> bool:
    moved = abs((old.p_incorrect or 0) - (new.p_incorrect or 0))
    return old.reward is not new.reward or moved > _NOT_WORTH_SAVING
