"""Runs and comparisons in a notebook: inline pictures, progress, and pandas frames."""
