"""How to add a task of your own."""
