"""Opening, importing, exporting and syncing."""
