"""Settling disagreements."""

from steprail.ui.action import Action

ACTIONS: tuple[Action, ...] = ()
