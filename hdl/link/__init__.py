"""The serial link that carries an engine's two streams."""
