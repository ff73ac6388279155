"""Marking the homework: each exercise is a part, compared with the function of `core.rl` that it replaces."""
