"""A learner's own code, in place of functions of `core.rl`."""
