"""The Markdown page that tells a researcher how an export's labels came to be."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from steprail import __version__
from steprail.domain.figures import interval
from steprail.domain.judgement import Basis
from steprail.domain.labels import How, Reward
from steprail.domain.questions import Form, Question
from steprail.formats.writers.rewrites import ONE_STEP
from steprail.project.audit import error_rate
from steprail.project.exporting.delivery import TRL_MAX_LENGTH, Delivery, public_name
from steprail.project.project import Project
from steprail.project.reports.agreement_data import measure_traces
from steprail.project.reports.agreement_page import STATISTICS, question_rows, rankings_in_words

_RESOLVED = (
    "Each step has one label: the lead's ruling, else the answer key on a gold trace, else the "
    "majority's. A label that nobody judged decides only where there is no other. A step with an "
    "incorrect part is incorrect. A step that is undecided is left out."
)
_RESOLVED_ANSWERS = (
    "Each question has one answer: the lead's ruling, else the answer key's, else the majority's "
    "choice, each of several that most people chose, or the median of a scale. All texts are kept, "
    "with a blank line between them. A tie is left out."
)
_HOW = {
    How.TYPED: "Given with no reward suggested on screen; a judge may have asked for a close look",
    How.CONFIRMED: "The same as the suggestion on screen",
    How.OVERRIDDEN: "Different from the suggestion on screen",
    How.ACCEPTED_ALL: "A suggestion accepted in bulk, perhaps unread",
    How.IMPLIED: "Follows from a first-error mark, or from saying that there is no error",
    How.ADJUDICATED: "A ruling on a disagreement, or a reviewer's correction",
    How.IMPORTED: "Came as a person's label in an imported file",
    How.UNSEEN: "Given by accepting a whole trace, to a step that was never on screen",
}


def markdown(
    project: Project, delivery: Delivery, files: Mapping[str, str], options: Mapping[str, Any]
) -> str:
    tally, selection = delivery.tally, delivery.selection
    name = project.path.stem if selection.internal else public_name(project, project.people())
    judges = [[*map(_literal, key), f"{count:,}"] for key, count in sorted(tally.judges.items())]
    authors = [(_literal(author), count) for author, count in tally.by("author").items()]
    report = measure_traces(project, delivery.numbers, selection.name_of)
    blocks = [
        f"# Data card: {_literal(name)}",
        f"Written by Steprail {__version__}. Traces: {len(delivery.numbers):,}. "
        f"People's labels: {tally.labels.total():,}. "
        f"Suggestions, which are not labels: {tally.unverified:,}.",
        _table(("File", "Holds"), [(_literal(file), size) for file, size in files.items()]),
        *_given(delivery),
        *_training(delivery),
        "## Labels",
        *_labels(delivery),
        *_questions(delivery),
        "## Annotators",
        "Each row names its own, in `votes`."
        if delivery.format.ranked
        else _table(("Annotator", "Labels"), authors),
        "## Agreement",
        *_agreement(report),
        f"Of the delivered labels, {tally.resting_on(Basis.ACCEPTED):,} were accepted in bulk from "
        "a machine's suggestions, or are implied by an error that was, and "
        f"{tally.resting_on(Basis.AFTER_ERROR):,} only follow from an earlier error. Those on "
        f"steps that were never on screen number {tally.resting_on(Basis.UNSEEN):,}. Nobody judged "
        "those steps one by one, so they are outside the agreement figures.",
        *_agreement_on_answers(report),
        *error_rate.for_the_card(project, delivery),
        "## Judges",
        "Suggestions that are in the export, or were on screen for one of its labels.",
        _table(("Judge", "Model", "Model hash", "Prompt version", "Suggestions"), judges),
        "## Options",
        _table(("Option", "Value"), [(key, _literal(str(it))) for key, it in options.items()]),
        "## Cut, changed or left out",
        "\n".join(f"- {notice}" for notice in tally.notices) or "Nothing.",
        "## Guidelines",
        *_guidelines(project, tally.by("guidelines")),
    ]
    return "\n\n".join(blocks) + "\n"


def _labels(delivery: Delivery) -> Iterator[str]:
    if delivery.format.ranked:
        yield "This format holds rankings, and no step's label."
        return
    tally = delivery.tally
    hows = [(how, count, _HOW[How(how)]) for how, count in tally.by("how").items()]
    rewards = [(Reward(int(it)).name.lower(), count) for it, count in tally.by("reward").items()]
    modes = [(mode or "Not recorded", count) for mode, count in tally.by("mode").items()]
    yield _RESOLVED if delivery.selection.resolved else "Each person's labels are given apart."
    yield _table(("How", "Labels", "Meaning"), hows)
    yield _table(("Reward", "Labels"), rewards)
    yield _table(("Given in the mode", "Labels"), modes)


def _given(delivery: Delivery) -> Iterator[str]:
    given, training = delivery.tally.given, delivery.format.training
    if given:
        yield "## Documents and images"
    if count := given["documents"]:
        place = "in the prompt, each under its title" if training else "in `documents`"
        yield f"Traces with documents: {count:,}. They are {place}."
    if count := given["images"]:
        form = "as data URLs" if training else "with their `data` in base64"
        yield (
            f"Traces with images: {count:,}. They are in `images`, {form}, and `[Image 1]` in the "
            "text stands for the first. A row with none has no such field."
        )
        if training:
            yield (
                "Before training, put the model's own image token in place of each placeholder, "
                "and give the other rows an empty list."
            )


def _training(delivery: Delivery) -> Iterator[str]:
    if not delivery.format.for_trl:
        return
    yield "## Training"
    yield (
        f"Set `max_length=None` in TRL's configuration. Its default keeps a row's first "
        f"{TRL_MAX_LENGTH:,} tokens, and what a row teaches is often at its end."
    )
    if delivery.format.ranked:
        yield (
            "Each row has two whole answers to one problem, and `votes` says which each person "
            "preferred. They ranked the answers after grading their steps, in an order of their "
            "own and without the models' names. A pair is left out unless more people preferred "
            "one answer than the other, and than ranked them equal."
        )
    elif delivery.format.unit == "pair":
        yield (
            f"TRL ends each completion with the end-of-text token. Where `ends_turn` is false the "
            f"model went on, so the prompt ends in {_literal(ONE_STEP)}"
        )


def _questions(delivery: Delivery) -> Iterator[str]:
    """Also those that are no longer asked, since answers to them may be in the export."""
    if not (asked := delivery.selection.questions):
        return
    yield "## Questions"
    if delivery.format.training:
        yield "This format holds no answers. `potato` and the tables do."
    elif delivery.selection.resolved:
        yield _RESOLVED_ANSWERS
    rows = [(_literal(it.key), _literal(it.wording), _asked_of(it), _offered(it)) for it in asked]
    yield _table(("Name", "As it was asked", "Asked of", "Answers"), rows)


def _asked_of(question: Question) -> str:
    when, words = question.when, [f"Each {question.on}"]
    conditions = [
        when.kinds and f"of the kind {' or '.join(map(_literal, when.kinds))}",
        when.tools and f"calling {' or '.join(map(_literal, when.tools))}",
        when.incorrect and "marked incorrect",
    ]
    if any(conditions) and question.on != "step":
        words.append("with a step")
    words.append(", ".join(it for it in conditions if isinstance(it, str)))
    return " ".join(words).strip() + ("; required" if question.required else "")


def _offered(question: Question) -> str:
    if question.form is Form.TEXT:
        return "Text"
    if question.form is Form.SCALE:
        meanings = [f" ({_literal(it)})" for it in question.ends] or ["", ""]
        return " to ".join(f"{n}{it}" for n, it in zip(question.scale, meanings, strict=True))
    if question.name == "tags":
        return "Any of the tags that fit the trace"
    words = f"{'Any' if question.form is Form.SEVERAL else 'One'} of "
    words += ", ".join(map(_literal, question.choices))
    once = ", ".join(map(_literal, question.retired))
    return f"{words}; earlier also {once}" if once else words


def _agreement_on_answers(report: Mapping[str, Any]) -> Iterator[str]:
    rows = (row for it in report["questions"].items() for row in question_rows(*it))
    if listed := [(_literal(name), *figures) for name, *figures in rows]:
        yield _table(("Question", "Compared", "Pairs that agree", "Alpha", "Counted as"), listed)
    if report["rankings"]["units"]:
        yield rankings_in_words(report["rankings"])


def _agreement(report: Mapping[str, Any]) -> Iterator[str]:
    if not report["units"]:
        yield report["alpha_nominal"]["reason"]
        return
    rows = [(name, interval(report[key])) for key, name in STATISTICS.items()]
    for pair in report["pairs"]:
        names = f"{_literal(pair['a'])} and {_literal(pair['b'])}"
        rows.append((f"Cohen's kappa, {names}", interval(pair["cohen_kappa"])))
    yield (
        "Among all annotators of the exported traces, before any option changed a label. "
        f"Steps with two or more labels: {report['units']:,}."
    )
    yield _table(("Statistic", "Value (95% interval)"), rows)


def _guidelines(project: Project, labels: Mapping[str, int]) -> Iterator[str]:
    """Those that the delivered labels were given under, which need not be today's."""
    known = project.guidelines()
    rows = []
    for version, count in labels.items():
        rule = known[version][1] if version in known else "Not known: these labels were imported."
        rows.append((_literal(version) or "None recorded", count, rule))
    yield _table(("Version", "Labels", "Rule"), rows)
    for version in labels:
        if text := known.get(version, ("", ""))[0].strip():
            fence = _ticks(text, 3)
            yield f"### Version {_literal(version)}"
            yield f"{fence}text\n{text}\n{fence}"


def _table(header: Sequence[str], rows: Iterable[Sequence[str | int]]) -> str:
    lines = [
        " | ".join(f"{c:,}" if isinstance(c, int) else c.replace("|", r"\|") for c in row)
        for row in (header, ["---"] * len(header), *rows)
    ]
    return "\n".join(f"| {line} |" for line in lines) if lines[2:] else "None."


def _literal(text: str) -> str:
    """Someone's own words as a code span, in which nothing is markup, a link or an image."""
    line = " ".join(text.split())
    ticks = _ticks(line, 1)
    pad = " " if "`" in line else ""
    return f"{ticks}{pad}{line}{pad}{ticks}" if line else ""


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
