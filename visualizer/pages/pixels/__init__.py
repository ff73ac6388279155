"""Watch, Train and Inspect for a run that learns from frames."""
