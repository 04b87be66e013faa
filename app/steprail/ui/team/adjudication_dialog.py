"""A keyboard queue of disputed steps, with everyone's labels side by side."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QPushButton

from steprail.domain.label_actions import Refused
from steprail.domain.labels import Answer, Reward
from steprail.domain.note_actions import marks_on
from steprail.domain.questions import STEP, in_words
from steprail.domain.words import counted
from steprail.domain.work import Sheet
from steprail.project.team.adjudication import Adjudicator, Case, Opinion
from steprail.render.html import Rendered, join, render_markdown, render_step
from steprail.ui.actions.keyboard_layouts import ENTER, names_of
from steprail.ui.evidence.beside import beside_reading_pane, problem_and_reference
from steprail.ui.evidence.evidence_actions import ON_PANE
from steprail.ui.notes import note_words
from steprail.ui.team import case_text
from steprail.ui.team.answer_keys import AnswerKeys
from steprail.ui.team.reward_words import reward_html
from steprail.ui.widgets.dialog import Dialog
from steprail.ui.widgets.layouts import STRETCH, hbox, push_button, vbox
from steprail.ui.widgets.plain_text import as_html, clipped, label
from steprail.ui.widgets.rich_view import RichView
from steprail.ui.window import Window

_EARLIER_STEPS = 12
_PEOPLE_A_ROW = 5


class AdjudicationDialog(Dialog):
    """The keys are those of labelling, as the person has bound them."""

    is_work = True

    def __init__(self, window: Window, judge: Adjudicator, first: Case, title: str) -> None:
        """`judge` and its `first` case come ready, since making them reads the file."""
        super().__init__(QApplication.activeModalWidget() or window, title)
        state, self._look, self._keymap = window.state, window.look, window.keymap
        self._state, self._title, self._actions = state, title, window.by_id
        self._judge, self._hours = judge, window.workspace.hours
        judge.on_change = self._note_change
        self.at, self._arrived, self._reach = 0, 0.0, _EARLIER_STEPS
        view = partial(RichView, look=self._look, formulas=window.workspace.formulas)
        self.problem, self.earlier = view("Problem"), view("Earlier steps")
        self.step, self.opinions = view("Disputed step"), view("Labels", small=True)
        self.reading = window.workspace.new_reading_pane()
        self.reading.said.connect(self.show_error)
        self.heading, self.standing = label(name="heading"), label()
        self.question, self.options = label(name="heading", wrap=True), label(wrap=True)
        self._answering: AnswerKeys | None = None
        self._buttons: dict[str, QPushButton] = {}
        self.comment = QLineEdit(
            placeholderText=f"Why ({self._keymap.shown('note.comment')}), delivered to the client"
        )
        self.comment.setAccessibleName("Comment on the ruling")
        self.comment.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.comment.editingFinished.connect(self._keep_comment)
        self._keys: dict[str, Callable[[], object]] = {
            **{f"label.{reward.name.lower()}": partial(self._rule, reward) for reward in Reward},
            **{name: partial(run, self.reading) for name, run in ON_PANE.items()},
            "label.confirm": self._uphold,
            "label.clear": partial(self._rule, None),
            **dict.fromkeys(("go.next", "go.next_trace", "go.unverified"), partial(self._move, 1)),
            **dict.fromkeys(
                ("go.previous", "go.previous_trace", "go.back"), partial(self._move, -1)
            ),
            "go.first": lambda: self._show(0),
            "go.last": lambda: self._show(len(judge.places) - 1),
            "go.down": self.step.page,
            "go.up": self._read_back,
            "view.read_on": self.problem.page,
            "view.read_side": self.opinions.page,
            "note.comment": self.comment.setFocus,
            "edit.undo": lambda: self._show(self._judge.undo()),
            "edit.redo": lambda: self._show(self._judge.redo()),
        }
        self._assemble()
        state.save_changed.connect(self._show_saving)
        self._held_keys: deque[QKeyEvent] = deque()
        state.reading.done.connect(self._pass_held_keys)
        state.reading.failed.connect(self._drop_held_keys)
        self.resize(window.size() * 0.92)
        self._display(0, "", first)
        self.setFocus()

    def _button_words(self) -> dict[str, str]:
        settings = self._state.settings
        buttons = {f"label.{it.name.lower()}": settings.name_of(it) for it in settings.rewards}
        return buttons | {"label.confirm": "Uphold", "go.previous": "Back", "go.next": "Skip"}

    def _assemble(self) -> None:
        bottom, key = hbox(STRETCH), self._keymap.shown
        for action, words in self._button_words().items():
            title = f"{words}  ({key(action)})".replace("&", "&&")
            button = push_button(title, partial(self._run, action), takes_keyboard=False)
            self._buttons[action] = button
            bottom.addWidget(button)
        self.problem.setViewportMargins(11, 0, 0, 0)
        for line in (self.question, self.options):
            line.setContentsMargins(11, 0, 0, 0)
        self.step.setObjectName("disputed")
        self.earlier.setViewportMargins(11, 0, 0, 0)
        self.earlier.verticalScrollBar().rangeChanged.connect(self._show_latest_step)
        for view in (self.problem, self.earlier, self.step, self.opinions):
            view.rebuilt.connect(view.shrink_to_text)
        rule = QFrame()
        rule.setObjectName("rule")
        column = vbox(
            (self.problem, 3),
            rule,
            (self.earlier, 4),
            (self.step, 3),
            self.question,
            self.options,
            (self.opinions, 3),
            STRETCH,
        )
        column.setSpacing(10)
        both = beside_reading_pane(column, self.reading)
        self.add(hbox((self.heading, 1), self.standing), (both, 1))
        self.add_footer(self.error, self.comment, bottom)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._state.reading.waiting:
            self._held_keys.append(event.clone())
        elif self.comment.hasFocus():
            if event.key() in (*ENTER, Qt.Key.Key_Escape):
                self._keep_comment()
                self.setFocus()
        elif event.key() == Qt.Key.Key_Escape:
            self.reject()
        elif self._answering and (digit := next(filter(str.isdecimal, names_of(event)), "")):
            if digit in self._answering.offered and not event.isAutoRepeat():
                self._choose(self._answering, digit)
        elif (action := self._keymap.action_for(event) or "") in self._keys and (
            self._actions[action].repeats or not event.isAutoRepeat()
        ):
            self._run(action)

    def _pass_held_keys(self) -> None:
        """Those that came while a move waited for the file. They are meant for where it led."""
        while self._held_keys and not self._state.reading.waiting:
            QApplication.sendEvent(self.focusWidget() or self, self._held_keys.popleft())

    def _drop_held_keys(self, cause: str) -> None:
        lost = self._held_keys and f"Your last {counted(len(self._held_keys), 'key')} did nothing."
        self.show_error(f"{cause} {lost}" if lost else cause)
        self._held_keys.clear()

    def done(self, result: int) -> None:
        self._state.reading.drop()
        self._held_keys.clear()
        self._keep_comment()
        super().done(result)

    def _note_change(self, number: int, own: Sheet) -> None:
        self._state.labeller.reviewed.add(number)
        self._hours.note_review(own)

    def _run(self, action: str) -> None:
        if self._state.reading.waiting:  # A click, on a step that is about to leave the screen.
            return
        self._keep_comment()
        try:
            self._keys[action]()
        except Refused as refusal:
            self.show_error(str(refusal))

    def _choose(self, keys: AnswerKeys, digit: str) -> None:
        if keys.several:
            keys.toggle(digit)
            self.options.setText(keys.line())
        else:
            self._answer(keys, keys.offered[digit])

    def _answer(self, keys: AnswerKeys, answer: Answer | None) -> None:
        self._judge.answer(self.at, keys.question, answer)
        self._state.save_changed.emit()
        self._move(0 if answer is None else 1)

    def _rule(self, reward: Reward | None) -> None:
        if self._answering:
            if reward is None:
                self._answer(self._answering, None)
            return
        self._judge.rule(self.at, reward, round(time.monotonic() - self._arrived, 2))
        self._state.save_changed.emit()
        self._move(0 if reward is None else 1)

    def _uphold(self) -> None:
        keys, asked = self._answering, self._case.asked
        if keys and keys.several:
            self._answer(keys, tuple(sorted(keys.ticked)))
        elif keys and asked and asked.standing is not None:
            self._answer(keys, asked.standing)
        elif self._case.standing is not None:
            self._rule(self._case.standing)
        else:
            raise Refused(f"This {'answer' if keys else 'step'} has no majority to uphold.")

    def _keep_comment(self) -> None:
        if self.comment.isModified():
            self.comment.setModified(False)
            self._judge.explain(self.at, self.comment.text().strip())

    def _move(self, by: int) -> None:
        last = len(self._judge.places) - 1
        remark = " · This is the last step. Esc closes." if self.at + by > last else ""
        self._show(max(0, min(self.at + by, last)), remark)

    def _show(self, at: int | None, remark: str = "") -> None:
        if at is None:
            raise Refused("There is nothing to take back or do again.")
        read = partial(self._judge.case, at)
        self._state.reading.when_free(read, partial(self._display, at, remark))

    def _display(self, at: int, remark: str, case: Case) -> None:
        self._case = case
        self.at, self._arrived, self._reach = at, time.monotonic(), _EARLIER_STEPS
        trace, step = case.trace, case.steps[case.position]
        self.reviewing = trace.key
        total = len(self._judge.places)
        self.heading.setText(f"{self._title}: {at + 1:,} of {total:,} · {case_text.place(case)}")
        self.standing.setText(self._standing(case) + remark)
        self.comment.setText(case.comment)
        self._show_question(case)
        dark = self._look.dark
        key = self._keymap.shown("evidence.solution")
        self.problem.display(lambda: join(problem_and_reference(trace, key, dark)))
        self.reading.show_trace(self._judge.places[at][0], trace)
        self.reading.follow(step)
        self._show_earlier()
        wrong = marks_on(step, ((it.span, it.note) for it in case.opinions))["spans"]
        self.step.display(lambda: render_step(trace.text_of(step), step.kind, dark, wrong))
        self.opinions.display(lambda: join(self._table(case.opinions)))
        self._show_saving()

    def _show_question(self, case: Case) -> None:
        keys = self._answering = AnswerKeys(case.asked, case.opinions) if case.asked else None
        for widget in (self.question, self.options):
            widget.setVisible(bool(keys))
        for reward in self._state.settings.rewards:
            self._buttons[f"label.{reward.name.lower()}"].setVisible(not keys)
        usual = self._button_words()["label.confirm"]
        verb = "Rule for those ticked" if keys and keys.several else usual
        key = self._keymap.shown("label.confirm").replace("&", "&&")
        self._buttons["label.confirm"].setText(f"{verb}  ({key})")
        if keys:
            whole = "" if keys.question.on == STEP else "Of the whole trace: "
            self.question.setText(whole + keys.question.wording)
            self.options.setText(keys.line())

    def _standing(self, case: Case) -> str:
        name = self._state.settings.name_of
        if case.asked and case.asked.standing is not None:
            whose = "As it stands" if case.asked.ruling is None else "Your ruling"
            return f"{whose}: {clipped(in_words(case.asked.standing), case_text.LONGEST_PART)}"
        if case.standing is None:
            return "Undecided: left out of resolved exports"
        if case.ruling:
            return f"Your ruling: {name(case.ruling.reward)}"
        return f"As it stands: {name(case.standing)}"

    def _show_saving(self) -> None:
        error = self._state.saver.error
        self.show_error(error and f"NOT SAVED: {error} Your rulings are kept, and tried again.")

    def _show_earlier(self) -> None:
        case, key = self._case, self._keymap.shown("go.up")
        first = max(0, case.position - self._reach)
        self.earlier.setVisible(case.position > 0)
        self.earlier.display(lambda: join(case_text.earlier(case, first, key, self._look.dark)))
        self._show_latest_step()

    def _show_latest_step(self) -> None:
        if self._reach == _EARLIER_STEPS:
            bar = self.earlier.verticalScrollBar()
            bar.setValue(bar.maximum())

    def _read_back(self) -> None:
        """Up through the earlier steps, then to those left out, and round to the latest."""
        bar = self.earlier.verticalScrollBar()
        if bar.value():
            bar.setValue(bar.value() - bar.pageStep() * 4 // 5)
        elif self._reach < self._case.position:
            below = self.earlier.document().size().height()
            self._reach += 4 * _EARLIER_STEPS
            self._show_earlier()
            bar.setValue(round(self.earlier.document().size().height() - below))
            bar.setValue(bar.value() - bar.pageStep() * 4 // 5)
        else:
            bar.setValue(bar.maximum())

    def _table(self, opinions: Sequence[Opinion]) -> Iterator[Rendered | str]:
        width = 100 // max(1, min(len(opinions), _PEOPLE_A_ROW))
        yield '<table width="100%"><tr>'
        for place, opinion in enumerate(opinions):
            yield "</tr><tr>" if place and place % _PEOPLE_A_ROW == 0 else ""
            yield f'<td width="{width}%" valign="top" style="padding:4px 11px">'
            yield from self._opinion(opinion)
            yield "</td>"
        yield "</tr></table>"

    def _opinion(self, opinion: Opinion) -> Iterator[Rendered | str]:
        name, given, note, counts, span, answer = opinion
        yield f'<p class="heading">{as_html(name)}</p>'
        if answer is not None:
            words, colour = as_html(in_words(answer)), self._look["accent"].name()
            yield f'<p style="margin:3px 0"><b style="color:{colour}">{words}</b>  '
            yield f'<span class="muted">{"" if counts else "not counted"}</span></p>'
        elif reach := case_text.reach(self._case, span):
            yield f'<p class="muted">{as_html(reach)}</p>'
        if given:
            reward = reward_html(given.reward, self._state.settings, self._look)
            facts = (
                given.how.replace("_", " "),
                "" if given.seconds is None else f"{given.seconds:.0f} s",
                "" if counts or answer is not None else "not counted",
            )
            yield f'<p style="margin:3px 0">{reward}  '
            yield f'<span class="muted">{" · ".join(filter(None, facts))}</span></p>'
        if tags := ", ".join(filter(None, (*note.tags, note.severity))):
            yield f'<p class="gap muted">{as_html(tags)}</p>'
        for words in note_words.marks(note, span, self._case.trace, self._case.steps, whole=True):
            yield f'<p class="gap">{as_html(words)}</p>'
        for title, text in (("", note.comment), ("Rewritten as", note.rewrite)):
            if text:
                yield f'<p class="gap muted">{title}</p>' if title else ""
                yield render_markdown(text, self._look.dark)
