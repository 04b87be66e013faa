"""Opening the file, and transactions on it."""
