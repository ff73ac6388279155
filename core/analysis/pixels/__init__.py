"""What a run that learns from frames has seen, and what it dreams."""
