"""What rollouts say about the trace on screen."""

from steprail.ui.service import Service


class ImportanceService(Service):
    pass
