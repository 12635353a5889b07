"""The results of the three sources, reproduced."""
