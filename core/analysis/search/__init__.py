"""Tree search in a recorded model, in the form that the screens show it."""
