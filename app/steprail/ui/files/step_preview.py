"""Steps as plain text, to check a cut or a mapping before it is written."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTextBrowser

from steprail.domain.work import TraceRecord
from steprail.ui.widgets.plain_text import as_html, clipped

_MOST_STEPS, _MOST_CHARS = 60, 700


class StepPreview(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("framed")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Preview of the steps")

    def display(self, records: Iterable[TraceRecord]) -> None:
        self.setHtml("<br>".join(map(self._trace, records)))

    def _trace(self, record: TraceRecord) -> str:
        trace, muted = record.trace, self.palette().placeholderText().color().name()
        rows = []
        for number, step in enumerate(trace.steps[:_MOST_STEPS], 1):
            labels = (work.labels.get(step.span) for work in record.works.values())
            suggestions = record.suggestions.get(step.span, ())
            facts = [step.kind.replace("_", " ")]
            facts += [f"label {int(it.reward):+}" for it in labels if it]
            facts += [f"suggested {int(it.reward):+}" for it in suggestions]
            rows.append(
                f'<tr><td style="color:{muted}" align="right">{number}</td>'
                f'<td width="80%">{_clipped(trace.text_of(step))}</td>'
                f'<td style="color:{muted}; white-space:nowrap">{"<br>".join(facts)}</td></tr>'
            )
        return (
            f"<p><b>{_clipped(trace.id)}</b> · {len(trace.steps):,} steps</p>"
            f"<p><i>{_clipped(trace.problem) or 'No problem'}</i></p>"
            f'<table width="100%" cellpadding="5">{"".join(rows)}</table>'
        )


def _clipped(text: str) -> str:
    return as_html(clipped(text, _MOST_CHARS))
