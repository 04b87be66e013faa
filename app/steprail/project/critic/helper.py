"""The helper process's side: refitting the critic and scoring the judges."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from steprail.domain.judges import PROVERS
from steprail.project.critic.background import CriticStatus
from steprail.project.critic.critic_suggestions import Criticism
from steprail.project.critic.learner import MOST_TRACES, Learner
from steprail.project.project import Project
from steprail.quality.judges.scoring import Sample
from steprail.quality.judges.standing import standing
from steprail.store.queries import states


class CriticHelper:
    def __init__(self, path: Path) -> None:
        self._project = Project(path)
        self._learner = Learner(self._project)

    def review(self) -> CriticStatus:
        learner, sample = self._learner, Sample()
        labelled = learner.labelled()
        trial = learner.refit(labelled)
        for number, record, truth in labelled:
            sample.add(number, record, truth.unaided, record.suggestions)
        standings = {
            judge: standing(sample.score(sample.verdicts(judge)))
            for judge in sample.judges
            if judge.judge not in PROVERS
        }
        unread = islice(learner.history.unread(learner.source), MOST_TRACES)
        words = trial.words if learner.source else ""
        return CriticStatus(words, bool(trial.critic), learner.version, standings, tuple(unread))

    def suggest(self, numbers: Sequence[int], settled: int) -> Criticism:
        return self._learner.suggest(numbers, settled)

    def uncriticised(self, first: int, last: int) -> Sequence[int]:
        source, version = self._learner.source, self._learner.version
        return self._project.query(states.uncriticised, source, version, first, last)
