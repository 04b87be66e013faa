"""Judges. `engine` and `quick` run only in the worker process; `judge` is the way to them."""
