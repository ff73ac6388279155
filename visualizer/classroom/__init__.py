"""What a class shares: the teacher's screen, the votes and the chart."""
