"""Exporting a delivery."""

from steprail.project.exporting.files import ExportOptions, export

__all__ = ["ExportOptions", "export"]
