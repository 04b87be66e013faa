"""Importing files."""

from steprail.project.importing.files import ImportOptions, import_files

__all__ = ["ImportOptions", "import_files"]
