"""The vendor's kit."""
