"""Agreement between people."""
