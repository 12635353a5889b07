"""The layer engine: multiply-accumulate lanes that run forward passes, deltas and updates."""
