"""One screen's state, and what its controls do to it."""
