"""`dreampole tui`: the session's views, painted with characters."""
