"""Declaring actions, and binding keys to them."""
