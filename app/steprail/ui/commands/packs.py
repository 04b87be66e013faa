"""Dealing work out, handing it in and merging it."""

from steprail.ui.action import Action

ACTIONS: tuple[Action, ...] = ()
