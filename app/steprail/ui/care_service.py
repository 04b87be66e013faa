"""Snapshots while the expert works."""

from steprail.ui.service import Service


class CareService(Service):
    pass
