"""What machines say of a trace: judges, checks and rollouts, and the models behind them."""
