"""Training in other processes, so that a screen never waits for it and never imports torch."""
