"""Reading and writing traces, labels and suggestions."""
