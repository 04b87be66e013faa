"""Taking in a qualification or practice pack. Its result is kept, and none of its labels."""

from dataclasses import replace

from steprail.domain import qualification
from steprail.domain.errors import InputError
from steprail.domain.hours import Activity
from steprail.domain.qualification import Attempt
from steprail.domain.trace import Span, Trace
from steprail.domain.work import Given, Sheet
from steprail.project.project import Project
from steprail.project.qualification import results
from steprail.project.qualification.results import Standing
from steprail.project.team.incoming import IncomingFile
from steprail.project.team.merge_report import MergeReport
from steprail.store.file.database import Connection
from steprail.store.queries import properties, records, traces
from steprail.store.team import people, trials
from steprail.store.team.trials import Trial


def take(
    project: Project, connection: Connection, source: IncomingFile, report: MergeReport
) -> None:
    """Inside the merge's transaction."""
    with source.db.read() as theirs:
        trial_id = properties.get(theirs, "project_id")
    before = _standing(project, source, trial_id)
    attempt, name = _attempt(project, source, before.trial), source.path.name
    scored_before = {it.history for it in trials.attempts(connection)[trial_id] if it.complete}
    can_be_scored = attempt.score.errors and attempt.score.sound
    if before.trial.kind is Activity.QUALIFICATION and not can_be_scored:
        if not before.complete:
            report.notices.append(
                f"{name} cannot be scored, since too much of its gold has been withdrawn or "
                "erased, or was in a practice pack. Deal another with --afresh."
            )
    elif attempt.history not in scored_before:
        trials.save_attempt(connection, trial_id, attempt)
    now = _standing(project, source, trial_id)
    if before.scored and now.scored and attempt.history != before.scored.history:
        effect = "does not change" if now.scored == before.scored else "replaces"
        report.notices.append(f"{name} {effect} {now.trial.annotator}'s result. {results.COUNTS}")
    report.trials[trial_id] = now
    if now.as_json() != before.as_json():
        report.new_results.add(trial_id)


def _standing(project: Project, source: IncomingFile, trial_id: str) -> Standing:
    for standing in results.standings(project):
        if standing.trial.id == trial_id:
            return standing
    cause = "it was dealt from another copy of this project. Merge that copy first."
    raise InputError(source.path, None, cause)


def _attempt(project: Project, source: IncomingFile, trial: Trial) -> Attempt:
    """By the lead's list of traces and today's key, whatever the pack itself has become."""
    settings = replace(source.settings(), require_verification=True)
    with source.db.read() as theirs:
        name = people.load(theirs).name_of(source.owner or "")
        history = trials.history(theirs, source.last.events)
        found = records.load(theirs, range(1, source.last.traces + 1), name)
    sheets = {it.trace.key: it.sheet(name) for it in found.values()}
    asked = _still_asked(project, trial)
    finished = sum(sheets[key].progress(settings).finished for key in asked if key in sheets)
    marked = []
    if trial.kind is Activity.QUALIFICATION:
        for key, number in asked.items():
            record = project.record(number)
            votes = _votes(sheets[key], record.trace) if key in sheets else {}
            marked.append((qualification.key_of(record, trial.first_error), votes))
    return Attempt(history, finished, len(asked), trial.pass_mark, qualification.score(marked))


def _still_asked(project: Project, trial: Trial) -> dict[str, int]:
    """The number of each of the trial's traces that is still in the job, by its key."""
    keys, left_out = set(trial.keys), project.left_out()
    if trial.kind is Activity.QUALIFICATION:
        # Joining two names can bring both kinds of pack, of the same trace, to one person.
        keys -= results.met(results.standings(project), trial.annotator, [Activity.PRACTICE])
    numbers = project.query(traces.numbers_by_key, keys)
    return {key: number for key, number in numbers.items() if number not in left_out}


def _votes(sheet: Sheet, ours: Trace) -> dict[Span, Given]:
    """On the steps that the lead's project has now."""
    cut = None if sheet.steps == ours.steps else sheet.steps
    return qualification.votes_of(Sheet(ours, replace(sheet.work, cut=cut), {}))
