"""What is on a screen, as plain data, and the words and numbers in it."""
