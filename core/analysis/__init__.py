"""The model held against the true physics. Computed on demand; nothing here feeds back into training."""
