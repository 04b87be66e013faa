"""Checking arithmetic and sequence rules while the expert works."""

from steprail.ui.service import Service


class ProofService(Service):
    pass
