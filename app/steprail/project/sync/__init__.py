"""The sync folder."""
