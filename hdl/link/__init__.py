"""The link that carries an engine's two streams: an endpoint, joined to a transport."""
