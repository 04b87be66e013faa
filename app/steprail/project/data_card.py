"""The Markdown page that tells a researcher how an export's labels came to be."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from steprail import __version__
from steprail.domain.figures import interval
from steprail.domain.labels import How, Reward
from steprail.domain.work import Dossier
from steprail.formats.writers.selection import Selection
from steprail.project.agreement import measure_traces
from steprail.project.agreement_page import STATISTICS
from steprail.project.project import Project

_HOW = {
    How.TYPED: "Given with no suggestion on screen",
    How.CONFIRMED: "The same as the suggestion on screen",
    How.OVERRIDDEN: "Different from the suggestion on screen",
    How.ACCEPTED_ALL: "A suggestion accepted in bulk, perhaps unread",
    How.IMPLIED: "Follows from a first-error mark, or from saying that there is no error",
    How.ADJUDICATED: "A ruling on a disagreement",
    How.IMPORTED: "Came as a person's label in an imported file",
}


class DataCard:
    def __init__(self, project: Project, selection: Selection) -> None:
        self._project, self._selection = project, selection
        self._shared: list[str] = []

    def add(self, dossier: Dossier) -> None:
        """Take a trace that is in the export."""
        if len(dossier.works) > 1:
            self._shared.append(dossier.trace.key)

    def markdown(self, files: Mapping[str, str], traces: int, options: Mapping[str, Any]) -> str:
        settings, tally = self._selection.settings, self._selection.tally
        judges = [
            [*map(_literal, key), f"{count:,}"] for key, count in sorted(tally.judges.items())
        ]
        rewards = [(Reward(int(it)).name.lower(), count) for it, count in tally.by(2).items()]
        blocks = [
            f"# Data card: {_literal(self._project.path.stem)}",
            f"Written by Steprail {__version__}. Traces: {traces:,}. "
            f"People's labels: {tally.labels.total():,}. "
            f"Suggestions, which are not labels: {tally.unverified:,}.",
            _table(("File", "Holds"), [(_literal(name), size) for name, size in files.items()]),
            "## Labels",
            f"The mode is `{settings.mode}`. {settings.carried_error_rule}",
            _table(
                ("How", "Labels", "Meaning"), [(h, n, _HOW[How(h)]) for h, n in tally.by(1).items()]
            ),
            _table(("Reward", "Labels"), rewards),
            "## Annotators",
            _table(("Annotator", "Labels"), [(_literal(a), n) for a, n in tally.by(0).items()]),
            "## Agreement",
            *self._agreement_blocks(),
            "## Judges",
            "Suggestions that are in the export, or were on screen for one of its labels.",
            _table(("Judge", "Model", "Model hash", "Prompt version", "Suggestions"), judges),
            "## Options",
            _table(("Option", "Value"), [(key, _literal(str(it))) for key, it in options.items()]),
            "## Cut, changed or left out",
            "\n".join(f"- {notice}" for notice in tally.notices) or "Nothing.",
        ]
        if settings.guidelines.strip():
            fence = _ticks(settings.guidelines, 3)
            blocks += [
                "## Guidelines",
                f"The current version, `{settings.guidelines_version}`.",
                f"{fence}text\n{settings.guidelines}\n{fence}",
            ]
        return "\n\n".join(blocks) + "\n"

    def _agreement_blocks(self) -> list[str]:
        report = measure_traces(self._project, self._shared)
        if not report["units"]:
            return [report["alpha_nominal"]["reason"]]
        rows = [(name, interval(report[key])) for key, name in STATISTICS.items()]
        rows += [
            (
                f"Cohen's kappa, {_literal(it['a'])} and {_literal(it['b'])}",
                interval(it["cohen_kappa"]),
            )
            for it in report["pairs"]
        ]
        return [
            "Among all annotators of the exported traces, before any option changed a label. "
            f"Steps with two or more labels: {report['units']:,}. Labels accepted in bulk, and "
            "those implied after an error, are not compared.",
            _table(("Statistic", "Value (95% interval)"), rows),
        ]


def _table(header: Sequence[str], rows: Iterable[Sequence[str | int]]) -> str:
    lines = [
        " | ".join(f"{c:,}" if isinstance(c, int) else c.replace("|", r"\|") for c in row)
        for row in (header, ["---"] * len(header), *rows)
    ]
    return "\n".join(f"| {line} |" for line in lines) if lines[2:] else "None."


def _literal(text: str) -> str:
    """Someone's own words as a code span, in which nothing is markup, a link or an image."""
    line = " ".join(text.split())
    ticks, pad = _ticks(line, 1), " " * ("`" in line)
    return f"{ticks}{pad}{line}{pad}{ticks}" if line else ""


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
