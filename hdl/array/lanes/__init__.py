"""The datapath: thresholds, synapses and sums."""
