"""The window. It shows state and passes on actions; the rules are in `domain`."""
