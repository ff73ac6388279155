"""The model compared with the true physics. Computed on demand; nothing here feeds back into training."""
