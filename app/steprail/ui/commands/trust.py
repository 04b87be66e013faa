"""How far to trust the judges."""

from steprail.ui.action import Action

ACTIONS: tuple[Action, ...] = ()
