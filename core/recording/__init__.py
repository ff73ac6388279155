"""What is kept of training: phases, the networks in them, and the file format."""
