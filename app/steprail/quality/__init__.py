"""Statistics about labels. Pure functions of plain values."""
