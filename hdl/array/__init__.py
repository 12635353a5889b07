"""The threshold-synapse array."""
