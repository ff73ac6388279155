"""Each algorithm of `core.rl`, put together from a run's settings for training, and from its recording for showing."""
