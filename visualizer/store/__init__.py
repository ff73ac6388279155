"""The runs and comparisons that are kept on disk for each visitor."""
