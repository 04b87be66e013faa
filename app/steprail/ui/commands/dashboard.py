"""The dashboard and the report."""

from steprail.ui.action import Action

ACTIONS: tuple[Action, ...] = ()
