"""The gateware, in Amaranth. Knows no board and no host."""
