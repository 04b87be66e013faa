"""Continuing a trace with a model."""
