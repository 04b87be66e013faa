"""Choosing who gets what, beside the loads that would result."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QWidget

from steprail.domain.dealing import listed
from steprail.domain.errors import Cancelled
from steprail.domain.figures import Block, Page, Text
from steprail.domain.words import counted
from steprail.project import Project
from steprail.project.labelling import queue
from steprail.project.team import dealing, packing, packs
from steprail.project.team.dealing import DealOptions, DealPlan
from steprail.ui.background import Background
from steprail.ui.look import Look
from steprail.ui.reports.page_view import PageView
from steprail.ui.widgets.check_list import Ticks
from steprail.ui.widgets.dialog import Dialog
from steprail.ui.widgets.layouts import form_layout, hbox, panel
from steprail.ui.widgets.scope_fields import ScopeFields

_PAUSE_MS = 250
_FIRST_OVERLAP = 0.2


class DealDialog(Dialog):
    def __init__(self, parent: QWidget, project: Project, look: Look) -> None:
        super().__init__(parent, "Deal packs")
        self._project, self._background = project, Background(self)
        self._wanted: DealOptions | None = None
        last = dealing.last_options(project)
        team = last.annotators
        self.names = QLineEdit(", ".join(team), placeholderText="Names, with commas between")
        overlap = _FIRST_OVERLAP if last.overlap is None else last.overlap
        self.overlap = QSpinBox(maximum=100, value=round(100 * overlap), suffix="% of traces")
        self.copies = QSpinBox(minimum=2, maximum=99, value=min(last.copies, 99), suffix=" people")
        self.gold = QSpinBox(minimum=-1, maximum=round(100 * dealing.MOST_GOLD))
        self.gold.setSuffix("% of each pack")
        self.gold.setSpecialValueText("All of it")
        self.gold.setValue(-1 if last.gold_share is None else round(100 * last.gold_share))
        self.limit = QSpinBox(minimum=-1, maximum=99_999_999, value=-1, prefix="At most ")
        self.limit.setSpecialValueText("All that nobody has")
        self.seed = QSpinBox(maximum=dealing.LARGEST_SEED, value=last.seed)
        allowed = project.settings.pack_meta_keys
        fields = list(dict.fromkeys([*allowed, *queue.meta_keys(project)]))
        self.fields = Ticks("Fields that annotators may see", fields, allowed)
        self.again = Ticks("Whose unfinished traces are dealt again", team)
        self.top_up = QCheckBox("Top-ups for the packs in use")
        self.top_up.setChecked(bool(team))
        self.afresh = QCheckBox("Deal every trace anew")
        self.part = ScopeFields(self, project)
        self.preview = PageView(look)
        self._assemble(packs.has_gold(project), bool(team))
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._plan)
        for signal in (
            *(it.valueChanged for it in self.findChildren(QSpinBox)),
            self.names.textChanged,
            self.fields.itemChanged,
            self.again.itemChanged,
            self.top_up.toggled,
            self.afresh.toggled,
            self.part.changed,
        ):
            signal.connect(lambda *_: self._pause.start())
        self._background.failed.connect(lambda words: self._say(Text(words, "warning")))
        self._plan()

    def _assemble(self, has_gold: bool, dealt_before: bool) -> None:
        form = form_layout(("Annotators", self.names))
        left = panel(form, margins=(0, 0, 8, 0))
        left.setFixedWidth(390)
        self.part.add_to(form, with_guidelines=False)
        for title, field, applies in (
            ("New traces", self.limit, True),
            ("Overlap", self.overlap, True),
            ("Each of those to", self.copies, True),
            ("Hidden gold", self.gold, has_gold),
            ("Seed", self.seed, True),
            ("Fields they see", self.fields, bool(self.fields.count())),
            ("Take unfinished\ntraces from", self.again, dealt_before),
            ("", self.top_up, dealt_before),
            ("", self.afresh, dealt_before),
        ):
            form.addRow(title, field)
            form.setRowVisible(field, applies)
        self.add((hbox(left, (self.preview, 1)), 1))
        self.add_buttons("Write the packs…")
        self.resize(1060, 600)
        self.names.setFocus()

    def options(self) -> DealOptions:
        return DealOptions(
            annotators=listed(self.names.text()),
            overlap=self.overlap.value() / 100,
            copies=self.copies.value(),
            seed=self.seed.value(),
            gold_share=None if self.gold.value() < 0 else self.gold.value() / 100,
            limit=None if self.limit.value() < 0 else self.limit.value(),
            meta_keys=self.fields.chosen,
            top_up=self.top_up.isChecked(),
            again=self.again.chosen,
            afresh=self.afresh.isChecked(),
            scope=self.part.scope,
        )

    def accept(self) -> None:
        """Only with options that a plan has been made of, so that an error keeps the form."""
        self._pause.stop()
        self._wanted = options = self.options()
        plan = partial(dealing.plan, self._project, options)
        self._background.run("plan", plan, lambda _: Dialog.accept(self))

    def done(self, result: int) -> None:
        self._pause.stop()
        self._wanted = None
        self._background.stop()
        super().done(result)

    def _plan(self) -> None:
        self._wanted = options = self.options()
        if options.annotators:
            plan = partial(dealing.plan, self._project, options)
            self._background.run("plan", plan, self._planned)
        else:
            hint = Text("Name the annotators to see what each would get.", "note")
            self._background.run("plan", lambda: hint, self._say)

    def _planned(self, plan: DealPlan) -> None:
        """The loads show at once. What must be left out to hide the gold takes longer to find."""

        def still_wanted(fraction: float, words: str) -> None:
            if self._wanted is not plan.options:
                raise Cancelled

        self._show(plan)
        study = partial(packing.study, self._project, plan, still_wanted)
        self._background.run("plan", study, lambda _: self._show(plan))

    def _show(self, plan: DealPlan) -> None:
        notes = [Text(it, "warning") for it in plan.notices]
        if plan.undealt:
            notes.insert(0, Text(f"Not dealt yet: {counted(plan.undealt, 'trace')}.", "note"))
        self._say(plan.table(), *notes)

    def _say(self, *blocks: Block) -> None:
        self.preview.display(Page("Loads", blocks))
