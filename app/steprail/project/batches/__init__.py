"""Withdrawing, erasing and putting back."""
