"""The use cases, shared by the window and the command line. This is the Python API."""

from steprail.project.project import Project

__all__ = ["Project"]
