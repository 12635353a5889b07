"""A LiteX system on a chip: a VexRiscv, both exported engines, and firmware in C."""

import thresyn.hdl.link.ethernet  # noqa: F401  It silences LiteX's SyntaxWarnings.
