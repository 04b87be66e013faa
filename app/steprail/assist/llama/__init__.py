"""What runs only in the model's process."""
