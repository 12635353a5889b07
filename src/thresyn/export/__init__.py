"""An engine for someone else's design: Verilog, a C header, a description and a bench."""
