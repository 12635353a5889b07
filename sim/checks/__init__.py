"""Command sequences that compare a device with the golden model."""
