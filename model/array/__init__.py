"""Hartstein and Koch's threshold-synapse array."""
