"""Taking traces, or whole imports, out of the job: for now, or for good."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from steprail.domain.errors import SteprailError
from steprail.domain.scope import Scope
from steprail.domain.words import counted, first_few
from steprail.project.batches import additions, erasing
from steprail.project.project import OnProgress, Project, quiet
from steprail.project.team import packs
from steprail.store.file.database import Connection
from steprail.store.queries import scopes, traces
from steprail.store.schema.tables import ERASED, WITHDRAWN
from steprail.store.team import audits, batches, deals, decisions, erasure, people, trials
from steprail.store.team.decisions import DecisionKind, Withdrawal


class ChosenTraces(NamedTuple):
    numbers: Sequence[int]
    imports: Sequence[str] = ()
    """Batches that are meant whole, with what they added to other traces."""


@dataclass
class WithdrawalReport:
    verb: str
    ids: list[str]
    added_to: int = 0
    """Traces of other batches, on which these imports' labels were taken back or put back."""
    notices: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        words = f"{self.verb} {counted(len(self.ids), 'trace')}"
        if self.added_to:
            words += f", and what was imported onto {counted(self.added_to, 'older trace')}"
        return f"{words}."


def choose(project: Project, ids: Sequence[str] = (), scope: Scope = Scope()) -> ChosenTraces:  # noqa: B008
    """The traces that have one of the ids and are in the scope. Erased ones too."""
    packs.refuse_in_a_pack(project, "Withdrawing and erasing")
    if not ids and not scope:
        raise SteprailError("Name the traces: give their ids, --batch NAME or --where FIELD=VALUE.")
    if ids:
        return ChosenTraces(packs.numbers_of(project.narrowed(scope), ids, removed_too=True))
    with project.db.read() as connection:
        names = scopes.batch_names(connection, scope.batches)
        brought = batches.numbers_in(connection, names)
    if not (scope.where or scope.guidelines):
        return ChosenTraces(sorted(brought), names)
    found = scopes.numbers(project.db, scope, project.settings)
    if not found:
        raise SteprailError(f"No trace matches {scope.words}.")
    return ChosenTraces(sorted(found))


def withdraw(project: Project, choice: ChosenTraces) -> WithdrawalReport:
    packs.refuse_in_a_pack(project, "Withdrawing")
    how = Withdrawal.WITH_ITS_BATCH if choice.imports else Withdrawal.BY_ITSELF
    with project.db.write() as connection:
        removed, before = traces.removed(connection), decisions.withdrawals(connection)
        chosen = [
            it
            for it in project.listed(choice.numbers)
            if removed.get(it.number) != ERASED
            and before.get(it.key) not in (how, Withdrawal.BY_ITSELF)
        ]
        decisions.withdraw(connection, [it.key for it in chosen], how)
        report = WithdrawalReport("Withdrew", [it.id for it in chosen])
        for name in choice.imports:
            report.added_to += additions.take_back(connection, name, project.settings)
        if names := _ever_dealt(connection, chosen):
            report.notices.append(f"A top-up withdraws them on the laptops of {first_few(names)}.")
    if earlier := len(choice.numbers) - len(chosen):
        report.notices.append(f"Withdrawn or erased before: {counted(earlier, 'trace')}.")
    return report


def put_back(project: Project, choice: ChosenTraces) -> WithdrawalReport:
    """A batch comes back without the traces that had been withdrawn one by one."""
    packs.refuse_in_a_pack(project, "Withdrawing")
    with project.db.write() as connection:
        removed, how = traces.removed(connection), decisions.withdrawals(connection)
        listed = list(project.listed(choice.numbers))
        withdrawn = [it for it in listed if removed.get(it.number) == WITHDRAWN]
        with_batch = [it for it in withdrawn if how[it.key] == Withdrawal.WITH_ITS_BATCH]
        chosen = with_batch if choice.imports and with_batch else withdrawn
        decisions.withdraw(connection, [it.key for it in chosen], Withdrawal.UNDONE)
        report = WithdrawalReport("Put back", [it.id for it in chosen])
        for name in choice.imports:
            report.added_to += additions.put_back(connection, name, project.settings)
    if erased := [it.id for it in listed if removed.get(it.number) == ERASED]:
        words = f"What was erased cannot be put back: {first_few(erased)}."
        if not (chosen or report.added_to):
            raise SteprailError(words)
        report.notices.append(words)
    if singly := [it.id for it in sorted(set(withdrawn) - set(chosen))]:
        report.notices.append(f"Withdrawn by themselves, and still so: {first_few(singly)}.")
    return report


def erase(
    project: Project, choice: ChosenTraces, on_progress: OnProgress = quiet
) -> WithdrawalReport:
    """Asking again finishes an erasure that was interrupted."""
    packs.refuse_in_a_pack(project, "Erasing")
    on_progress(0, "erasing")
    with project.db.write() as connection:
        chosen, known = list(project.listed(choice.numbers)), decisions.erased_keys(connection)
        new = [(it.key, "") for it in chosen if it.key not in known]
        decisions.record(connection, DecisionKind.ERASURE, new)
        report, older = WithdrawalReport("Erased", [it.id for it in chosen]), 0
        for name in choice.imports:
            older += additions.take_back(connection, name, project.settings)
        erasure.apply(connection)
        erasing.begin(connection)
        names, tested = _ever_dealt(connection, chosen), _on_trial(connection, chosen)
    report.notices += erasing.finish(project)
    if older:
        report.notices.append(
            f"What was imported onto {counted(older, 'older trace')} is taken back but not erased. "
            "To remove its text, erase those traces."
        )
    if names:
        report.notices.append(
            f"The packs of {first_few(names)} hold the text until they merge a top-up."
        )
    if tested:
        report.notices.append(
            f"The qualification or practice packs of {first_few(tested)} hold the text until a "
            "top-up is merged into those files too, or they are deleted."
        )
    report.notices.append(erasing.OUT_OF_REACH)
    return report


def _ever_dealt(connection: Connection, chosen: Sequence[traces.Listing]) -> list[str]:
    keys = {it.key for it in chosen}
    reviewers = (name for name, sent in audits.in_review_packs(connection).items() if sent & keys)
    return sorted({*reviewers, *(it.annotator for it in deals.every(connection) if it.key in keys)})


def _on_trial(connection: Connection, chosen: Sequence[traces.Listing]) -> list[str]:
    keys, name_of = {it.key for it in chosen}, people.load(connection).name_of
    return sorted({name_of(it.annotator) for it in trials.every(connection) if keys & {*it.keys}})
