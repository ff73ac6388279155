"""Many seeds and many methods, and statistics over them."""
