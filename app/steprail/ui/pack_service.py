"""What a pack tells its annotator, such as work that was sent back."""

from steprail.ui.service import Service


class PackService(Service):
    pass
