"""Step importance and rollouts."""
