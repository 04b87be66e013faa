"""Step importance by rollouts."""

from steprail.ui.action import Action

ACTIONS: tuple[Action, ...] = ()
STEP_ACTIONS: tuple[Action, ...] = ()
