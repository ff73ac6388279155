"""The algorithm. Start reading at `training.py`; nothing in here knows about a screen."""
