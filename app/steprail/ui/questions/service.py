"""Putting the question in turn on screen, and taking the keys that answer it."""

from functools import partial

from PySide6.QtGui import QKeyEvent

from steprail.domain.questions import STEP, Form, Question
from steprail.ui.actions.keyboard_layouts import names_of
from steprail.ui.labelling.input_bar import Choice
from steprail.ui.labelling.screen import Screen
from steprail.ui.labelling.service import Service
from steprail.ui.questions import faces, lists
from steprail.ui.questions.answer_keys import answer
from steprail.ui.questions.rhythm import Rhythm
from steprail.ui.questions.strip import Strip
from steprail.ui.questions.turns import Turn, Turns

_OWN_KEYS = {*"0123456789", "Enter", "Space", "Backspace", "Del", "Esc"}


class QuestionService(Service):
    def __init__(self, screen: Screen) -> None:
        super().__init__(screen)
        self.turns, self.strip = Turns(self.state), Strip(screen.look)
        self._rhythm = Rhythm()
        self._typed = ""
        """The start of a number on a long scale."""
        self._in_prompt = self._prompting = False
        self._questions: tuple[Question, ...] = ()
        screen.show_below_steps(self.strip)
        screen.steps.scrolling.editing = lambda: screen.prompt.isVisible() or self.asking
        self.turns.turned.connect(self._turned)
        self.state.changed.connect(self._refresh)
        self.state.settled.connect(lambda: screen.details.hide_keys(self.asking))
        self.strip.clicked.connect(self._clicked)
        screen.prompt.opened.connect(partial(self._prompt_toggled, True))
        screen.prompt.closed.connect(partial(self._prompt_toggled, False))
        screen.outcome.toggled.connect(self._outcome_toggled)

    @property
    def asking(self) -> bool:
        return self.turns.now is not None

    def take(self, event: QKeyEvent, action: str) -> bool:
        """While a question is up no digit reaches the labels, not even one that is no answer."""
        if not self._questions:
            return False
        turn, names = self.turns.now, names_of(event)
        own = _OWN_KEYS | {"-"} if turn and turn.ask.question.scale[0] < 0 else _OWN_KEYS
        key = next((it for it in names if it in own), "")
        if key.isdigit() and self._rhythm.is_too_quick(event.timestamp(), self._waiting_for()):
            wanted = "has a question" if turn else "waits for its label"
            self.state.said.emit(f"Too quick, and not taken: step {self.state.index + 1} {wanted}.")
            return True
        if not (turn and key):
            if action:
                self._rhythm.note_action(event.timestamp(), action)
            return False
        self._rhythm.note_answer(event.timestamp(), turn.ask.question.name, key)
        if not event.isAutoRepeat():
            self.state.said.emit("")
            self._press(turn, key)
        return True

    def _waiting_for(self) -> str | None:
        """The name of a step's question, "" for a label, and None where no digit could be one."""
        turn = self.turns.now
        if not turn:
            return ""
        return turn.ask.question.name if turn.ask.steps else None

    def _press(self, turn: Turn, key: str) -> None:
        question = turn.ask.question
        options = faces.by_digit(question)
        if key == "Esc":
            self.turns.stop()
        elif key == "Del":
            answer(self.state, turn.ask, None, in_turn=True)
            self.state.changed.emit()
        elif key == "Backspace" and self._typed:
            self._typed = self._typed[:-1]
        elif key == "Backspace":
            self.turns.go_back(turn)
        elif key in ("Enter", "Space") and self._typed:
            self._take_number(turn)
        elif key in ("Enter", "Space"):
            self.turns.go_on(turn)
        elif not options:
            self._typed = (self._typed + key)[:4]
        elif key in options:
            self.turns.pick(turn, options[key])
        else:
            self.state.said.emit(f"{key} is no answer to “{question.title}”, which is still open.")
        if self.turns.now is turn:
            self._refresh()

    def _take_number(self, turn: Turn) -> None:
        typed, self._typed = self._typed, ""
        try:
            number = turn.ask.question.checked(typed)
        except ValueError as wanted:
            self.state.said.emit(f"{typed} is no answer: type {wanted}.")
        else:
            self.turns.pick(turn, number)

    def _clicked(self, at: int) -> None:
        if turn := self.turns.now:
            if digits := list(faces.by_digit(turn.ask.question)):
                self._press(turn, digits[at])
        elif self.strip.face.chips:
            self.turns.of_step(at)

    def _turned(self) -> None:
        self._typed, turn = "", self.turns.now
        if turn and not self.screen.steps_visible:  # Digits there grade the final answer.
            self.turns.stop()
        elif turn and not faces.in_the_strip(turn.ask.question):
            self._open_prompt(turn)
        self._refresh()

    def _open_prompt(self, turn: Turn) -> None:
        state, prompt, ask = self.state, self.screen.prompt, turn.ask
        title = f"{faces.place_of(ask)} · {ask.question.wording}"
        if ask.question.form is Form.TEXT:
            text = str(ask.answer(state.sheet) or "")
            prompt.write(title, text, lambda typed: answer(state, ask, typed or None))
        else:
            choices = lists.rows(state, ask, partial(self.turns.pick, turn))
            if ask.question.form is Form.SEVERAL and not ask.question.ready_made:
                none = partial(self.turns.pick, turn, ())
                choices.insert(0, Choice(faces.NONE_OF_THESE, none, key="0"))
            prompt.choose(title, choices, at=None)
        how = "" if ask.question.form is Form.TEXT else "A number, or type · "
        prompt.in_turn(
            f"{how}Enter goes on · Esc leaves",
            partial(self.turns.go_on, turn),
            partial(self.turns.go_back, turn),
        )
        self._in_prompt = True

    def _prompt_toggled(self, shown: bool) -> None:
        """A comment or a tag can be given in between. The question then comes back."""
        self._prompting = shown
        if self._in_prompt and not shown:
            self._in_prompt = False
            self.turns.stop()
        self._refresh()

    def _outcome_toggled(self) -> None:
        self.turns.stop()
        self._refresh()

    def _refresh(self) -> None:
        state, turn = self.state, self.turns.now
        questions = state.settings.questions
        if not (questions or self._questions):
            return
        if questions != self._questions:
            self._questions = questions
            own = [it for it in state.settings.in_turn() if it.on == STEP]
            self.strip.expect([faces.of_question(it) for it in own if faces.in_the_strip(it)])
        shown = bool(turn) or any(it.on == STEP for it in questions)
        shown = shown and not state.labeller.refusal
        shown = shown and bool(state.number) and self.screen.steps_visible and not self._prompting
        if shown and turn:
            self.strip.display(faces.of_turn(turn, turn.ask.answer(state.sheet), self._typed))
        elif shown:
            self.strip.display(faces.at_rest(state, self.screen.key_of))
        self.strip.setVisible(shown)
