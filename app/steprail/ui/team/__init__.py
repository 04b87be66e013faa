"""Packs, merging and the lead's decisions."""
