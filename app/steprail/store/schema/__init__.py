"""The tables, and upgrading them."""
