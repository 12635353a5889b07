"""The gateware, in Amaranth, and the drivers that speak to its streams. Knows no board."""
