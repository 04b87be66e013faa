"""The project file: one SQLite database. Queries take a connection and return plain values."""
