"""Labels are written one character a step: + 0 - for a person's, p m for implied, . for none."""

import copy

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from steprail.domain import label_actions
from steprail.domain.label_actions import Refused
from steprail.domain.labels import How, Reward, Suggestion
from steprail.domain.settings import Settings
from steprail.domain.trace import Kind, Trace, join_steps
from steprail.domain.work import Sheet, Work

PER_STEP, FIRST_ERROR = Settings(), Settings(mode="first_error")
REWARDS = {"+": Reward.CORRECT, "0": Reward.NEUTRAL, "-": Reward.INCORRECT}
SAYS = {sign: Suggestion("quick", reward) for sign, reward in REWARDS.items()}


class LabellingState:
    def __init__(self, settings, context=()):
        parts = [("one two", Kind.USER if i in context else Kind.REASONING) for i in range(5)]
        self.sheet = Sheet(Trace("t", "Count.", *join_steps(parts)), Work(), {})
        self.settings = settings

    def do(self, rule, *args, **more):
        """Returns the events that undo it."""
        events = rule(self.sheet, *args, self.settings, **more)
        return [self.sheet.work.apply(event) for event in events][::-1]

    def mark(self, index, sign, **more):
        return self.do(label_actions.mark, index, REWARDS[sign], **more)

    def accept(self, signs):
        return self.do(
            label_actions.accept_all, {i: SAYS[s] for i, s in enumerate(signs) if s != "."}
        )

    @property
    def labels(self):
        return "".join(
            "." if not it else ("m?p" if it.how is How.IMPLIED else "-0+")[it.reward + 1]
            for it in map(self.sheet.label, range(len(self.sheet.steps)))
        )


@pytest.mark.parametrize(
    ("shown", "how"), [(None, How.TYPED), (SAYS["-"], How.CONFIRMED), (SAYS["+"], How.OVERRIDDEN)]
)
def test_a_label_records_how_it_came_to_be(shown, how):
    state = LabellingState(PER_STEP)
    state.mark(2, "-", shown=shown, seconds=1.5)
    label = state.sheet.label(2)
    assert state.labels == "..-.."
    assert (label.how, label.shown, label.seconds) == (how, shown, 1.5)
    assert label.guidelines == PER_STEP.guidelines_version


def test_context_and_a_forbidden_neutral_are_refused():
    state = LabellingState(Settings(allow_neutral=False), context=[0])
    with pytest.raises(Refused, match="context"):
        state.mark(0, "+")
    with pytest.raises(Refused, match="neutral"):
        state.mark(1, "0")
    state.accept("+0+")
    assert state.labels == "..+.."


def test_confirming_never_changes_a_persons_decision():
    state = LabellingState(PER_STEP)
    state.mark(0, "-")
    assert state.do(label_actions.confirm, 0, SAYS["+"]) == []


def test_confirming_an_accepted_label_makes_it_evidence():
    state = LabellingState(PER_STEP)
    state.accept("+-")
    state.do(label_actions.confirm, 1, SAYS["-"])
    assert [state.sheet.label(i).how for i in (0, 1)] == [How.ACCEPTED_ALL, How.CONFIRMED]


def test_accept_all_and_no_error_touch_only_unlabelled_steps():
    state = LabellingState(PER_STEP)
    state.mark(0, "-")
    state.accept("++.-")
    assert state.labels == "-+.-."
    with pytest.raises(Refused, match="No suggestion"):
        state.accept("++.-")
    state.do(label_actions.no_error)
    assert state.labels == "-+p-p"


def test_the_first_error_implies_the_unlabelled_steps():
    state = LabellingState(FIRST_ERROR, context=[3])
    state.mark(0, "0")
    state.mark(2, "-")
    assert state.labels == "0p-.m"


@pytest.mark.parametrize(("to", "labels"), [(0, "-mmmm"), (3, "ppp-m")])
def test_moving_the_mark_recomputes_what_it_implies(to, labels):
    state = LabellingState(FIRST_ERROR)
    state.mark(2, "-")
    state.mark(to, "-")
    assert state.labels == labels


def test_implied_labels_go_with_the_mark():
    state = LabellingState(FIRST_ERROR)
    state.mark(0, "+")
    state.mark(2, "-")
    state.do(label_actions.clear, 2)
    assert state.labels == "+...."
    state.mark(2, "-")
    state.mark(2, "+")
    assert state.labels == "+.+.."


def test_a_mark_replaces_no_error_but_no_error_does_not_replace_a_mark():
    state = LabellingState(FIRST_ERROR)
    state.do(label_actions.no_error)
    assert state.labels == "ppppp"
    state.mark(1, "-")
    assert state.labels == "p-mmm"
    with pytest.raises(Refused, match="Step 2 is marked"):
        state.do(label_actions.no_error)


def test_accept_all_stops_at_the_first_suggested_error():
    state = LabellingState(FIRST_ERROR)
    state.accept("+.-+-")
    assert state.labels == "+p-mm"


def test_confirming_a_later_error_does_not_move_the_mark():
    state = LabellingState(FIRST_ERROR)
    state.mark(1, "-")
    state.do(label_actions.confirm, 3, SAYS["-"])
    assert state.labels == "p-mmm"
    state.do(label_actions.clear, 3)
    state.do(label_actions.confirm, 3, SAYS["-"])
    assert state.sheet.first_error() == 1


def test_split_and_merge_clear_only_the_labels_of_the_changed_steps():
    state = LabellingState(PER_STEP)
    state.accept("+-0+-")
    state.do(label_actions.split, 1, 3)
    assert state.labels == "+..0+-"
    assert [state.sheet.trace.text_of(step) for step in state.sheet.steps[1:3]] == ["one", "two"]
    state.do(label_actions.merge, 1)
    assert (state.labels, state.sheet.work.cut) == ("+.0+-", None)


@pytest.mark.parametrize(
    ("action", "why"),
    [
        ((label_actions.split, 0, 0), "both sides"),
        ((label_actions.merge, 4), "last step"),
        ((label_actions.merge, 0), "another kind"),
    ],
)
def test_impossible_cuts_are_refused(action, why):
    with pytest.raises(Refused, match=why):
        LabellingState(PER_STEP, context=[1]).do(*action)


index, says = st.integers(0, 4), st.sampled_from(list(SAYS.values()))
actions = st.lists(
    st.tuples(st.just(label_actions.mark), index, st.sampled_from(Reward))
    | st.tuples(st.just(label_actions.confirm), index, says)
    | st.tuples(st.sampled_from([label_actions.clear, label_actions.merge]), index)
    | st.tuples(st.just(label_actions.split), index, st.integers(0, 7))
    | st.tuples(st.just(label_actions.accept_all), st.dictionaries(index, says))
    | st.tuples(st.just(label_actions.no_error)),
    min_size=4,
    max_size=20,
)


def play(state, script):
    """Yields each action's rule, the work before it, and the events that undo it."""
    for rule, *args in script:
        if args and isinstance(args[0], int):
            args[0] %= len(state.sheet.steps)
        before = copy.deepcopy(state.sheet.work)
        try:
            undo = state.do(rule, *args)
        except Refused:
            assert state.sheet.work == before
        else:
            yield rule, before, undo


@given(st.sampled_from([PER_STEP, FIRST_ERROR]), actions)
def test_the_inverse_events_restore_the_work(settings, script):
    state = LabellingState(settings, context=[3])
    for _, before, undo in reversed(list(play(state, script))):
        for event in undo:
            state.sheet.work.apply(event)
        assert state.sheet.work == before


@hypothesis_settings(max_examples=300)
@given(st.sampled_from([PER_STEP, FIRST_ERROR]), actions)
def test_what_holds_after_any_action(settings, script):
    state = LabellingState(settings, context=[3])
    for rule, before, _ in play(state, script):
        labels = state.sheet.work.labels
        assert set(labels) <= {step.span for step in state.sheet.steps if step.graded}
        if rule in (label_actions.accept_all, label_actions.no_error):
            assert all(labels.get(span) == label for span, label in before.labels.items())
        if settings.first_error:
            up_to_mark, _, after_mark = state.labels.partition("-")
            assert "m" not in up_to_mark
            assert not set(after_mark) & set("-p")
