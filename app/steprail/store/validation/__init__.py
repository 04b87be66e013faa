"""Looking a file over."""
