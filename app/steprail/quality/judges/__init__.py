"""Scoring the judges against people, and fitting the critic."""
