"""Steprail: grade every step of a model's reasoning. The Python API is `steprail.project`."""

__version__ = "0.1.0"
