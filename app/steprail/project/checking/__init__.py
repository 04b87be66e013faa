"""The checker and the sequence rules."""
