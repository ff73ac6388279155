"""Marking the homework: each exercise is a part, held against the function of `core.rl` that it replaces."""
