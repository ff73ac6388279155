"""The five pages. Each is a function from a run and a place to a `View`."""
