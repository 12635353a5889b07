"""The cocotb bench, which drives an engine's generated Verilog."""
