"""An Ethernet build, compiled, and the network around it."""
