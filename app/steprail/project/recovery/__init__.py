"""Snapshots, restoring and the doctor."""
