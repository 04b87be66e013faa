"""Where each person stands with qualification and practice, and which gold they have met."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from steprail.domain.figures import Block, Page, Table, Text
from steprail.domain.hours import Activity
from steprail.domain.qualification import Attempt, that_counts
from steprail.project.project import OnProgress, Project, quiet
from steprail.store.team import trials
from steprail.store.team.trials import Trial

TITLE = "Qualification"
PASSED, FAILED, FINISHED, UNFINISHED = "passed", "failed", "finished", "not finished"
COUNTS = "The first complete attempt counts and, of copies that were completed apart, the lowest."
_NONE = "–"
_SCORE = (
    "The score is the harmonic mean of the share of errors found and the share of sound steps "
    f"passed. {COUNTS}"
)


class Standing(NamedTuple):
    trial: Trial
    """Under the person's name of today."""
    attempt: Attempt | None

    @property
    def complete(self) -> bool:
        return bool(self.attempt and self.attempt.complete)

    @property
    def scored(self) -> Attempt | None:
        """No score is given before the end, or partial returns would show the answers."""
        tested = self.trial.kind is Activity.QUALIFICATION
        return self.attempt if tested and self.complete else None

    @property
    def result(self) -> str:
        if self.scored:
            return PASSED if self.scored.passed else FAILED
        return FINISHED if self.complete else UNFINISHED

    def as_json(self) -> dict[str, Any]:
        trial, attempt, scored = self.trial, self.attempt, self.scored
        tested = trial.kind is Activity.QUALIFICATION
        return {
            "annotator": trial.annotator,
            "kind": str(trial.kind),
            "result": self.result,
            "finished": attempt.finished if attempt else 0,
            "traces": attempt.traces if attempt else len(trial.keys),
            "pass_mark": (scored or trial).pass_mark if tested else None,
            "score": scored.score.value if scored else None,
            "steps": scored.score._asdict() if scored else None,
        }


def standings(project: Project) -> list[Standing]:
    """Each person's, from the oldest."""
    if not (dealt := project.query(trials.every)):
        return []
    attempts, name_of = project.query(trials.attempts), project.people().name_of
    found = (
        Standing(it._replace(annotator=name_of(it.annotator)), that_counts(attempts[it.id]))
        for it in dealt
    )
    return sorted(found, key=lambda it: (it.trial.annotator, it.trial.number))


def met(known: Sequence[Standing], name: str, kinds: Collection[str] = trials.KINDS) -> set[str]:
    """The keys of the gold traces that the person was given in such packs."""
    own = (it.trial for it in known if it.trial.annotator == name)
    return {key for trial in own if trial.kind in kinds for key in trial.keys}


def warning_about(known: Sequence[Standing], name: str) -> str:
    """Empty unless the person failed the latest qualification that they finished."""
    scored = [it.scored for it in known if it.trial.annotator == name and it.scored]
    if not scored or scored[-1].passed:
        return ""
    return (
        f"{name} failed qualification, with {_rounded_down(scored[-1].score.value)} against a "
        f"pass mark of {scored[-1].pass_mark:g}, and is dealt real work."
    )


def table(known: Sequence[Standing], brief: bool = False) -> Table:
    titles = ["Annotator", "Pack", "Result", "Traces", "Score", "Pass mark"]
    titles += [] if brief else ["Errors found", "Sound passed"]
    return Table(titles, [_row(it)[: len(titles)] for it in known])


def page(project: Project, by: str | None = None, on_progress: OnProgress = quiet) -> Page:
    known = standings(project)
    blocks: list[Block] = [table(known), Text(_SCORE, "note")]
    if not known:
        blocks = [Text("Nobody has been given a qualification or practice pack.")]
    return Page(TITLE, blocks, {"qualification": [it.as_json() for it in known]})


def _row(standing: Standing) -> list[str]:
    it = standing.as_json()
    steps = it["steps"]
    return [
        it["annotator"],
        it["kind"].capitalize(),
        it["result"].capitalize(),
        f"{it['finished']:,} of {it['traces']:,}",
        _rounded_down(it["score"]) if steps else _NONE,
        _NONE if it["pass_mark"] is None else f"{it['pass_mark']:g}",
        "{errors_found:,} of {errors:,}".format(**steps) if steps else _NONE,
        "{sound_passed:,} of {sound:,}".format(**steps) if steps else _NONE,
    ]


def _rounded_down(score: float) -> str:
    """So that a score just short of the mark is never shown as reaching it."""
    return f"{int(round(score * 100, 7)) / 100:.2f}"
