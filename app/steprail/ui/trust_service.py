"""Refitting the critic, and saying how far each judge is proven here."""

from steprail.ui.service import Service


class TrustService(Service):
    pass
