"""The checker and sequence rules."""

from steprail.ui.action import Action

ACTIONS: tuple[Action, ...] = ()
