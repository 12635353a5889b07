"""The blocks that the engines and the link share."""
