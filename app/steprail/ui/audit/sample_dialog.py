"""Choosing the sample: to read it here, or to deal it to reviewers."""

from collections.abc import Sequence

from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QLineEdit, QSpinBox

from steprail.domain.dealing import check_names, listed
from steprail.project.audit.queues import Sampling
from steprail.project.team.dealing import LARGEST_SEED
from steprail.ui.widgets.dialog import Dialog
from steprail.ui.widgets.layouts import form_layout
from steprail.ui.widgets.plain_text import label
from steprail.ui.widgets.scope_fields import ScopeChoices, ScopeFields
from steprail.ui.window import Window

_HINT = (
    "The labels come in a random order, so stopping early does no harm. A larger share with the "
    "same seed keeps all that was reviewed."
)


class SampleDialog(Dialog):
    def __init__(
        self, window: Window, last: Sampling, parts: ScopeChoices, people: Sequence[str] | None
    ) -> None:
        """With `people`, the lead reads their work here. Without, reviewers get packs."""
        for_packs = people is None
        super().__init__(window, "Deal review packs" if for_packs else "Review a sample")
        self.names = QLineEdit(placeholderText="Names, with commas between")
        self.share = QDoubleSpinBox(decimals=1, minimum=0.1, maximum=100, value=100 * last.share)
        self.share.setSuffix("% of each person's labels")
        self.whose = QComboBox()
        self.whose.addItem("Everyone else's")
        for name in people or ():
            self.whose.addItem(name, name)
        self.seed = QSpinBox(maximum=LARGEST_SEED, value=last.seed)
        self.part = ScopeFields(self, window.state.project, choices=parts)
        form = form_layout(("Reviewers", self.names), ("Share", self.share), ("Work", self.whose))
        form.setRowVisible(self.names, for_packs)
        form.setRowVisible(self.whose, not for_packs)
        self.part.add_to(form, with_guidelines=False)
        form.addRow("Seed", self.seed)
        self.add(form, label(_HINT, "muted", wrap=True))
        self.add_buttons("Write the packs…" if for_packs else "Review")
        self.setMinimumWidth(480)
        (self.names if for_packs else self.share).setFocus()
        self.share.selectAll()

    @property
    def sampling(self) -> Sampling:
        return Sampling(round(self.share.value() / 100, 4), self.seed.value())

    def accept(self) -> None:
        with self.showing_errors():
            if not self.names.isHidden():
                check_names(listed(self.names.text()))
            super().accept()
