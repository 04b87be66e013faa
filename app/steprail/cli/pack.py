from pathlib import Path
from typing import Annotated

from typer import Option

from steprail.cli.common import (
    AsJson,
    Batches,
    Guidelines,
    ProjectPath,
    Where,
    print_json,
    print_result,
    progress_bar,
    share,
    warn,
)
from steprail.domain.dealing import listed
from steprail.domain.errors import SteprailError
from steprail.domain.figures import Page
from steprail.domain.hours import Activity
from steprail.domain.qualification import PASS_MARK
from steprail.domain.scope import Scope
from steprail.domain.words import counted
from steprail.project import Project
from steprail.project.team import packs
from steprail.render.terminal import page_as_text


def command(
    path: ProjectPath,
    annotators: Annotated[str, Option(metavar="A,B", help="The people who get a pack.")] = "",
    out: Annotated[Path | None, Option(metavar="FOLDER", help="The folder for the packs.")] = None,
    overlap: Annotated[
        float | None,
        Option(
            parser=share,
            metavar="SHARE",
            help="The share of traces that go to several people, from 0 to 1. Default: that of "
            "the last deal, or 0.",
        ),
    ] = None,
    copies: Annotated[int, Option(help="How many people get each shared trace.")] = 3,
    seed: Annotated[int, Option(help="Picks the shared and the gold traces.")] = 0,
    gold_share: Annotated[
        float | None,
        Option(
            parser=share,
            metavar="SHARE",
            help="The share of gold in each pack. Default: all the gold.",
        ),
    ] = None,
    meta_keys: Annotated[
        str | None, Option(metavar="K,L", help="The fields of meta that experts may see.")
    ] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Deal at most N new traces.")] = None,
    top_up: Annotated[
        bool, Option("--top-up", help="Write files for people to merge into their packs.")
    ] = False,
    again: Annotated[
        str, Option(metavar="C,D", help="Deal these people's unfinished traces to others.")
    ] = "",
    afresh: Annotated[
        bool, Option("--afresh", help="Deal every trace anew, even finished ones.")
    ] = False,
    send_back: Annotated[
        list[str] | None, Option(metavar="ID", help="Send this trace back. Can be repeated.")
    ] = None,
    send_back_old: Annotated[
        bool, Option("--send-back-old", help="Send back what they labelled under older guidelines.")
    ] = False,
    comment: Annotated[str, Option(help="Why the traces are sent back.")] = "",
    qualify: Annotated[
        bool, Option("--qualify", help="Deal a test of gold alone, which the merge scores.")
    ] = False,
    pass_mark: Annotated[
        float | None,
        Option(
            parser=share,
            metavar="SHARE",
            help=f"The score that passes the test. Default: {PASS_MARK}.",
        ),
    ] = None,
    practice: Annotated[
        bool, Option("--practice", help="Deal gold that shows its answers after each trace.")
    ] = False,
    review: Annotated[
        float | None,
        Option(parser=share, metavar="SHARE", help="Deal this share of the labels for review."),
    ] = None,
    hand_in: Annotated[
        Path | None, Option(metavar="FOLDER", help="Hand this pack in: write a checked copy there.")
    ] = None,
    batch: Batches = None,
    where: Where = None,
    guidelines: Guidelines = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the loads, and write nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Deal traces into one pack for each annotator, or hand a pack in."""
    from steprail.project.qualification import choosing, trial_packs
    from steprail.project.team import dealing, packing

    kinds = {"--qualify": qualify, "--practice": practice, "--review": review is not None}
    others = {
        "--overlap": overlap is not None,
        "--gold-share": gold_share is not None,
        "--meta-keys": meta_keys is not None,
        "--top-up": top_up,
        "--again": again,
        "--send-back": send_back or send_back_old or comment,
        "--hand-in": hand_in,
        "--afresh": afresh and review is not None,  # The other two kinds take it.
    }
    given = [flag for flag, value in (kinds | others).items() if value]
    if any(kinds.values()) and len(given) > 1:
        raise SteprailError(f"{given[0]} goes without {' and '.join(given[1:])}.")
    if pass_mark is not None and not qualify:
        raise SteprailError("--pass-mark goes with --qualify.")
    trial = Activity.QUALIFICATION if qualify else Activity.PRACTICE if practice else None
    if hand_in:
        if annotators or out or dry_run:
            raise SteprailError("--hand-in goes without --annotators, --out and --dry-run.")
        with Project(path) as project, progress_bar("Handing in") as on_progress:
            file = packing.hand_in(project, hand_in, on_progress)
        print_result(as_json, {"file": str(file)}, f"Wrote and checked {file}.")
        return
    if not annotators or not (out or dry_run):
        raise SteprailError("Give --annotators A,B and --out FOLDER, or --hand-in FOLDER.")
    scope, folder = Scope.of(batch, where, guidelines), None if dry_run else out
    if review is not None:
        _for_review(path, listed(annotators), review, seed, limit, scope, folder, as_json)
        return
    with Project(path, write=not dry_run) as project, progress_bar("Packing") as on_progress:
        only_changes = bool(send_back or send_back_old or again)
        options = dealing.DealOptions(
            annotators=listed(annotators),
            overlap=overlap,
            copies=copies,
            seed=seed,
            gold_share=gold_share,
            limit=0 if only_changes and limit is None else limit,
            meta_keys=None if meta_keys is None else listed(meta_keys),
            top_up=top_up or only_changes,
            again=listed(again),
            afresh=afresh,
            send_back=packs.numbers_of(project.narrowed(scope), send_back or []),
            send_back_old=send_back_old,
            scope=scope,
            comment=comment,
            pass_mark=PASS_MARK if pass_mark is None else pass_mark,
        )
        plan = choosing.plan(project, options, trial) if trial else dealing.plan(project, options)
        if folder:
            write = trial_packs.write if trial else packing.write_packs
            write(project, plan, folder, on_progress)
        elif not trial:
            packing.study(project, plan, on_progress)
    warn(plan.warnings)
    warn(plan.notices, "note")
    if as_json:
        print_json(plan.as_json())
        return
    print(page_as_text(Page("Packs", [plan.table()])))
    if plan.undealt:
        print(f"\nNot dealt yet: {counted(plan.undealt, 'trace')}.")
    if folder:
        print("", *(f"Wrote {folder / load.file}" for load in plan.loads), sep="\n")


def _for_review(
    path: Path,
    names: list[str],
    sampled: float,
    seed: int,
    limit: int | None,
    scope: Scope,
    out: Path | None,
    as_json: bool,
) -> None:
    from steprail.project.audit import review_packs
    from steprail.project.audit.queues import Sampling, prove

    sampling = Sampling(sampled, seed)
    sampling.check()
    most = review_packs.MOST_SUSPECTS if limit is None else limit
    with Project(path, write=bool(out)) as project, progress_bar("Sampling") as on_progress:
        if out:
            prove(project, on_progress)
        plan = review_packs.plan(project.narrowed(scope), names, sampling, most, on_progress)
        files = review_packs.write_packs(project, plan, out, on_progress) if out else []
    warn(plan.notices, "note")
    lines = [page_as_text(Page("Review packs", [plan.table()])), *(f"Wrote {it}" for it in files)]
    print_result(as_json, plan.as_json(), "\n".join(lines))
