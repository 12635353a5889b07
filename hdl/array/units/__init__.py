"""The units, which turn the control blocks' jobs into beats for the lanes."""
