"""Watch, with tree search at the controls."""
