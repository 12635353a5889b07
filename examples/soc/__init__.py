"""A LiteX system on a chip: a VexRiscv, both exported engines, and firmware in C."""
