"""Ideas beyond the paper, one a file. Each wraps a part of `Dyna` or takes its place, and `Dyna` imports none."""
