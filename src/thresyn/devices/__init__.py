"""Where an engine runs: on the golden model, the compiled RTL or a board."""
