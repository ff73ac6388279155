"""Watch, Train and Inspect for a run that keeps tables, as Dyna-Q does."""
