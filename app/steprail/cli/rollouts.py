import sys
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from steprail.assist.judges.quick_local import DEFAULT_CONTEXT
from steprail.assist.rollouts.local_rollouts import MOST_SAMPLES, Sampling
from steprail.cli.common import AsJson, ProjectPath, print_json, print_page, progress_bar, warn
from steprail.cli.model_options import EndpointUrl, Limit, Threads, named_model
from steprail.domain.errors import InputError, SteprailError
from steprail.project import Project
from steprail.project.prelabel import gpu, model_choice
from steprail.system.cores import using_threads

_DEFAULT = Sampling()


class Alignment(StrEnum):
    BEFORE = "before"
    AFTER = "after"


def command(
    path: ProjectPath,
    model: Annotated[
        str | None,
        Option(metavar="FILE.gguf", help="Sample with it. With --endpoint: its name there."),
    ] = None,
    endpoint: EndpointUrl = None,
    samples: Annotated[
        int | None,
        Option(
            min=1,
            max=MOST_SAMPLES,
            help=f"Rollouts from each step, counting earlier ones.  [default: {_DEFAULT.samples}]",
        ),
    ] = None,
    max_tokens: Annotated[
        int | None,
        Option(min=1, help="A rollout's limit. By default, about three times the trace."),
    ] = None,
    temperature: Annotated[
        float, Option(min=0.01, max=2, help="The sampling temperature, with no top-p or top-k cut.")
    ] = _DEFAULT.temperature,
    context: Annotated[
        int, Option(min=512, help="How many tokens a local model holds at once.")
    ] = DEFAULT_CONTEXT,
    threads: Threads = None,
    limit: Limit = None,
    estimate: Annotated[bool, Option("--estimate", help="Only tell how long it takes.")] = False,
    replace: Annotated[
        bool,
        Option(
            "--replace",
            help="Overwrite counts from a file, or another model, target or temperature.",
        ),
    ] = False,
    values: Annotated[
        Path | None, Option(metavar="FILE", help="Attach values that were measured elsewhere.")
    ] = None,
    alignment: Annotated[
        Alignment, Option(help="Whether those were measured before each chunk, or after it.")
    ] = Alignment.BEFORE,
    mark: Annotated[
        bool, Option("--mark", help="Instead of sampling, have the model rate each step.")
    ] = False,
    by: Annotated[
        str | None, Option(metavar="FIELD", help="Compare by this field of meta.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find the steps that a trace's answer hangs on. Stop it at any time; it resumes.

    With no model or endpoint, it analyses the counts that the project already has.
    """
    from steprail.project.importance import attach_counts, curves, judge_marks
    from steprail.project.importance.sampling import Roller, open_policy
    from steprail.project.reports import agreement_data, importance_page

    def say(summary: str, warnings: list[str]) -> None:
        warn(warnings)
        print(summary, file=sys.stderr if as_json else sys.stdout, flush=True)

    named = named_model(model, endpoint)
    if (estimate or mark) and not named:
        raise SteprailError("--estimate and --mark need --model or --endpoint.")
    if estimate and (values or mark):
        raise SteprailError("--estimate only times sampling; leave out --values and --mark.")
    sampling = Sampling(samples or _DEFAULT.samples, max_tokens or 0, temperature)
    with Project(path, write=not estimate) as project, using_threads(threads):
        agreement_data.check_field(project, by)
        numbers = project.numbers()
        if values:
            with progress_bar("Attaching") as tell:
                attached = attach_counts.attach(project, values, samples, alignment, replace, tell)
            say(attached.summary, attached.warnings)
        if named and model_choice.is_elsewhere(named):
            warn(model_choice.warnings(named))
        if named and mark:
            judge = judge_marks.open_judge(project, named, False, context)
            with closing(judge), progress_bar("Judging") as tell:
                marked = judge_marks.mark(project, judge, numbers, limit, tell)
            say(marked.summary, marked.warnings)
        elif named:
            with closing(open_policy(named, sampling.samples, False, context)) as policy:
                policy.load()
                roller = Roller(project, policy, sampling, replace)
                with progress_bar("Estimating") as tell:
                    plan = roller.plan(numbers, limit, tell)
                say(plan.summary, plan.warnings)
                if estimate:
                    if as_json:
                        print_json(plan.data)
                    return
                if plan.numbers:
                    with progress_bar("Sampling") as tell:
                        sampled = roller.run(plan, tell)
                    say(sampled.summary, sampled.warnings)
        warn(gpu.failure_notes(named), "note")
        with progress_bar("Analysing") as tell:
            bad = curves.analyse_project(project, tell).bad
            page = importance_page.page(project, by, tell)
    print_page(as_json, page)
    if bad:
        raise InputError(path, None, f"in {bad[0]} Traces with such counts were left out.")
