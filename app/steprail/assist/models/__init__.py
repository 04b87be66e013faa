"""Finding and getting models."""
