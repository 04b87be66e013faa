"""Labelling: the expert's place, keys and saving."""
