"""What experiments on many random networks share: running them, their statistics, their files."""
