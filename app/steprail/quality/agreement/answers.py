"""How far people agree on each of the project's questions, and on their rankings."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from steprail.domain.label_arrays import AnswerRows, Integers, RankedTrace, runs
from steprail.domain.labels import Answer
from steprail.domain.people import holds_rulings, is_excluded
from steprail.domain.questions import Form, Question
from steprail.domain.ranking import pairs
from steprail.domain.ranking.order import Ranking
from steprail.domain.resolution.answers import choices_in
from steprail.quality.agreement import coefficients
from steprail.quality.agreement.ratings import Ratings
from steprail.quality.block_bootstrap import Blocks, estimate, estimate_share
from steprail.quality.intervals import Estimate, undefined

_NO_OVERLAP = "No two annotators have answered it in the same place."
_NO_VARIATION = "Every compared answer is the same, so agreement cannot be told from chance."
_NOT_COMPARED = "Texts are not compared."
_MOST_CHOICES = 30


def by_question(
    pages: Sequence[AnswerRows], questions: Sequence[Question], excluded: Collection[str]
) -> dict[str, dict[str, Any]]:
    """By each one's key. The pages were read with these questions."""
    ratings, said = _joined(pages, excluded)
    found = {}
    for at, question in enumerate(questions):
        given = [it[at] for it in said]
        values = sorted({it for it in given if it is not None})
        codes = {value: code for code, value in enumerate(values)}
        value = np.array([-1 if it is None else codes[it] for it in given], np.int64)[ratings.value]
        own = ratings._replace(value=value).take(value >= 0)
        found[question.key] = {
            "answers": len(own.unit),
            **_measured(question, own.shared(), values),
        }
    return found


def of_rankings(ranked: Iterable[RankedTrace], excluded: Collection[str]) -> dict[str, Any]:
    """A unit is a pair of answers, and a rating says which is better, or that they are equal."""
    answers: dict[str, set[str]] = defaultdict(set)
    rankings: dict[str, dict[str, list[Ranking]]] = defaultdict(lambda: defaultdict(list))
    for problem, answer, own in ranked:
        answers[problem].add(answer)
        for name in (name for name in own if not is_excluded(name, excluded)):
            rankings[problem][name].append(own[name])
    units = (
        (place, votes)
        for place, problem in enumerate(sorted(answers))
        for votes in pairs.votes(rankings[problem], answers[problem]).values()
    )
    rows = [(at, unit, it) for unit, (at, votes) in enumerate(units) for it in votes.values()]
    problems, unit, value = np.array(rows, np.int64).reshape(-1, 3).T
    found = nominal(Ratings(problems, unit, unit, value, unit).shared())
    return {"problems": found.pop("traces"), **found}


def nominal(ratings: Ratings) -> dict[str, Any]:
    """Of shared units. There may be very many different values."""
    blocks, raters = Blocks(ratings.trace), np.bincount(ratings.unit)[ratings.unit]
    used, value = np.unique(ratings.value, return_inverse=True)
    _, cell, alike = np.unique(
        ratings.unit.astype(np.int64) * len(used) + value, return_inverse=True, return_counts=True
    )
    agreeing = (alike[cell] - 1) / np.maximum(raters - 1, 1)
    sums = np.concatenate([blocks.sums(1 - agreeing[:, None]), blocks.counts(value, len(used))], 1)
    shares = blocks.sums(np.stack([agreeing / raters, 1 / raters], axis=-1))
    why = _NO_VARIATION if len(raters) else _NO_OVERLAP
    return {
        "units": int(ratings.unit[-1]) + 1 if len(raters) else 0,
        "traces": blocks.traces,
        "observed": estimate_share(shares, why),
        "alpha": estimate(coefficients.alpha_of_totals, sums, why),
    }


def ordinal_alpha(ratings: Ratings) -> Estimate:
    """Of shared units, of which there is at least one."""
    used, value = np.unique(ratings.value, return_inverse=True)
    counts = ratings._replace(value=value).counts(len(used)).astype(float)
    weights, blocks = counts / (counts.sum(1, keepdims=True) - 1), Blocks(ratings.unit_traces())
    matrices = blocks.products(weights, counts)
    matrices -= blocks.sums(weights)[:, :, None] * np.eye(len(used))  # Nobody pairs with themself.
    return estimate(lambda it: coefficients.alpha(it, ordinal=True), matrices, _NO_VARIATION)


def _measured(question: Question, ratings: Ratings, values: Sequence[Answer]) -> dict[str, Any]:
    form = question.form
    found = {"on": question.on, "form": str(form), **nominal(ratings)}
    if form is Form.TEXT:
        found |= dict.fromkeys(("observed", "alpha"), undefined(_NOT_COMPARED))
    elif form is Form.SCALE and found["units"]:
        found["alpha"] = ordinal_alpha(ratings)
    elif form is Form.SEVERAL:
        found["by_choice"] = _by_choice(ratings, values)
    return found


def _by_choice(ratings: Ratings, values: Sequence[Answer]) -> dict[str, dict[str, Any]]:
    """Each of the most used choices by itself, as yes or no."""
    uses: dict[str, int] = defaultdict(int)
    for value, count in zip(values, np.bincount(ratings.value).tolist(), strict=False):
        for choice in choices_in(value) if count else ():
            uses[choice] += count
    found = {}
    for choice in sorted(sorted(uses, key=lambda it: (-uses[it], it))[:_MOST_CHOICES]):
        has = np.array([choice in choices_in(it) for it in values], np.int64)
        found[choice] = nominal(ratings._replace(value=has[ratings.value]))
    return found


def _joined(
    pages: Sequence[AnswerRows], excluded: Collection[str]
) -> tuple[Ratings, list[tuple[Answer | None, ...]]]:
    """A rating for each note or review. Its value indexes the list of what they say."""
    said: dict[tuple[Answer | None, ...], int] = {}
    parts: list[Integers] = [np.zeros((3, 0), np.int64)]
    for page in pages:
        silent = [holds_rulings(it) or is_excluded(it, excluded) for it in page.names]
        codes = np.array([said.setdefault(it, len(said)) for it in page.said], np.int64)
        rows = np.stack([page.trace_key, page.span, codes[page.saying]])
        parts.append(rows[:, ~np.array(silent, bool)[page.person]])
    rows = np.concatenate(parts, axis=1)
    trace, span, value = rows[:, np.lexsort(rows[1::-1])]
    unit = runs(trace, span)
    return Ratings(runs(trace), unit, unit, value, unit), list(said)
