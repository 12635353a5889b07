"""Recall against patterns, noise, hidden states, threshold bits, rule and update order."""

from thresyn.sweep.running import Sweep, sweep

__all__ = ["Sweep", "sweep"]
