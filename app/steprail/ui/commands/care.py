"""Snapshots, restoring and the doctor."""

from steprail.ui.action import Action

ACTIONS: tuple[Action, ...] = ()
HELP_ACTIONS: tuple[Action, ...] = ()
