"""What runs in the checker's process."""
