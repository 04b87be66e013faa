"""Marking the wrong words, linking steps, and being unsure."""

from functools import partial

from steprail.domain import note_actions
from steprail.domain.label_actions import Refused
from steprail.domain.labels import CORRECTED_BY, FOLLOWS_FROM, Link
from steprail.domain.trace import Span, trimmed
from steprail.ui.actions.action import on_steps
from steprail.ui.labelling.input_bar import Choice
from steprail.ui.labelling.label_keys import mark_wrong_words, return_to_mark
from steprail.ui.labelling.state import LabellingState
from steprail.ui.notes import note_words, words_picker, wrong_words
from steprail.ui.window import Window

_LISTED_CHARS = 200


def _refuse_on_context(state: LabellingState) -> None:
    if not state.sheet.steps[state.index].graded:
        raise Refused("This step is context: it is not the model's, and takes no mark.")


def mark_words(window: Window) -> None:
    """Those selected on the card or, with none, those that the person then picks."""
    state, prompt, steps = window.state, window.workspace.prompt, window.workspace.steps
    if not (ends := steps.take_selection()):
        return_to_mark(state)
    _refuse_on_context(state)
    text = state.sheet.trace.text_of(state.sheet.steps[state.index])
    if ends and (words := wrong_words.selected(steps.card(state.index).document, text, *ends)):
        _toggle_words(state, words)
        return

    def picked(start: int, end: int) -> None:
        words = trimmed(text, (start, end))
        if words[0] < words[1]:
            prompt.act(partial(_toggle_words, state, words))
        else:
            state.said.emit("No words are selected. Backspace takes back what you typed.")

    picker = words_picker.WordsPicker(text, state.sheet.note(state.index).spans, window.look)
    picker.picked.connect(picked)
    prompt.ask(f"Wrong words in step {state.index + 1}", words_picker.HINT, picker)


def _toggle_words(state: LabellingState, words: Span) -> None:
    state.labeller.catch_up(state.number)
    before = state.sheet.note(state.index).spans
    spans = note_actions.toggled(before, words)
    if any(start <= words[0] and words[1] <= end for start, end in spans):
        mark_wrong_words(state, spans)
    else:
        state.set_note(spans=spans)


def link(window: Window) -> None:
    state = window.state
    return_to_mark(state)
    _refuse_on_context(state)
    sheet = state.sheet
    links = sheet.note(state.index).links
    choices = [
        Choice("Follows from…", partial(_pick_step, window, FOLLOWS_FROM), "an earlier step"),
        Choice("Corrected by…", partial(_pick_step, window, CORRECTED_BY), "a later step"),
    ]
    for it in links:
        words = note_words.link_words(it, sheet.trace, sheet.steps)
        there = note_actions.steps_of(it.span, sheet.steps)[0]
        others = tuple(other for other in links if other != it)
        choices.append(Choice(f"Go to step {there + 1}", partial(state.focus, there), words))
        choices.append(Choice("Remove the link", partial(state.set_note, links=others), words))
    window.workspace.prompt.choose(f"Link step {state.index + 1}", choices)


def _pick_step(window: Window, kind: str) -> None:
    state = window.state
    sheet, index = state.sheet, state.index
    earlier = kind == FOLLOWS_FROM
    among = range(index) if earlier else range(index + 1, len(sheet.steps))
    if not among:
        raise Refused(f"This is the {'first' if earlier else 'last'} step.")

    def add(span: Span) -> None:
        state.labeller.catch_up(state.number)
        links = (*state.sheet.note(index).links, Link(kind, *span))
        state.set_note(links=tuple(dict.fromkeys(links)))

    choices = []
    for at in among:
        start, end = sheet.steps[at].span
        words = " ".join(sheet.trace.text[start : min(end, start + _LISTED_CHARS)].split())
        choices.append(Choice(words, partial(add, (start, end)), key=str(at + 1)))
    title = f"Step {index + 1} {'follows from' if earlier else 'is corrected by'}"
    window.workspace.prompt.choose(title, choices, numbered=False, at=-1 if earlier else 0)


def toggle_unsure(window: Window) -> None:
    """Marking a step or a range moves on, as a label does."""
    state = window.state
    state.labeller.catch_up(state.number)
    sheet, among = state.sheet, state.selected or [state.index]
    if not (spans := [sheet.steps[index].span for index in among if sheet.steps[index].graded]):
        _refuse_on_context(state)
    unsure = not {*spans} <= sheet.unsure_spans()
    events = [it for span in spans for it in note_actions.changed(sheet, span, unsure=unsure)]
    state.record("note", events)
    following = next((index for index in sheet.graded() if index > among[-1]), None)
    if not unsure:
        state.go(state.number, state.index)
    elif following is not None:
        state.go(state.number, following)
    elif state.settings.first_error or not state.return_to_unlabelled():
        state.go(state.number, among[-1])
        state.next_unverified()


ACTIONS = (
    on_steps("note.words", "Mark the wrong words", mark_words, "Shift+W"),
    on_steps("note.link", "Link to another step", link, "L"),
    on_steps("note.unsure", "Unsure, come back", toggle_unsure, "Y"),
)
