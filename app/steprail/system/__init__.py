"""The machine: folders, safe file writes, locks and helper processes."""
