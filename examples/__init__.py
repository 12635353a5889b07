"""Whole designs that use the exported engines."""
