"""Each engine's gateware as a device: the host's encoding of its commands."""
