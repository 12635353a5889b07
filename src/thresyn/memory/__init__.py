"""The associative memory: its kinds, rules, reports, traces and file."""
