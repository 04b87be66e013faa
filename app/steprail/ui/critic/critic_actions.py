"""How far to trust the judges."""

from functools import partial

from steprail.ui.actions.action import in_project
from steprail.ui.labelling.input_bar import Choice
from steprail.ui.reports import report_actions
from steprail.ui.widgets.offer import dismiss_offer
from steprail.ui.window import Window

_OFFER = (
    "People tend to accept what they are shown. Hide suggestions on one trace in five? Your "
    "labels there tell how good the model is, and let the critic prove itself."
)
_OFFERED_SHARE = 20
_SHARES = {0: "None", 10: "One in ten", 20: "One in five", 50: "Half", 100: "All"}


def offer_hiding(window: Window) -> None:
    """Once a project, when a model is chosen."""
    project = window.state.project
    if project.settings.hide_suggestions or project.local.get("hiding offered", False):
        return
    project.local.set(**{"hiding offered": True})
    hide = partial(window.attempt, partial(_hide, window, _OFFERED_SHARE))
    window.workspace.offer(_OFFER, {"Hide on one in five": hide, "Show them all": lambda: None})


def choose_hiding(window: Window) -> None:
    now = window.state.settings.hide_suggestions
    shares = sorted({*_SHARES, now})
    choices = [
        Choice(_SHARES.get(share, "As now"), partial(_hide, window, share), f"{share}%")
        for share in shares
    ]
    window.workspace.prompt.choose("Traces that show no suggestion", choices, at=shares.index(now))


def _hide(window: Window, share: int) -> None:
    dismiss_offer(window.workspace, _OFFER)
    if share != window.state.settings.hide_suggestions:
        with window.workspace.changing_project():
            window.state.project.configure({"hide_suggestions": share})
    window.state.said.emit(
        f"{share}% of traces show no suggestion." if share else "Every trace shows suggestions."
    )


ACTIONS = (
    in_project(
        "trust.scorecard",
        "Scorecard of the judges",
        lambda w: report_actions.show(w, "Judges"),
        "Ctrl+J",
    ),
    in_project("trust.hide", "Hide suggestions on some traces…", choose_hiding),
)
