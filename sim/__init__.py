"""Simulation: cocotb benches, the compiled RTL and the virtual board."""
