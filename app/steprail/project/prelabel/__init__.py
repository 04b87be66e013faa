"""The judge's suggestions."""
