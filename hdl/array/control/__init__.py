"""The control blocks. Each runs some commands, by giving jobs to the units."""
