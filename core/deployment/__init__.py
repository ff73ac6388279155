"""Using what a run has learned: its policy, its model as an environment, and its networks."""
