"""Measurements of a run that keeps tables, as Dyna-Q does."""
