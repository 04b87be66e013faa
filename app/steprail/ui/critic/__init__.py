"""The critic."""
