"""What carries the link's frames: a module for each, named as its gateware is."""
