"""The method is in `rl/`. The rest records it, stores it and measures it; nothing in here knows about a screen."""
