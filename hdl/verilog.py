"""Verilog for simulators and for other people's designs."""

import re

from amaranth.back import verilog
from amaranth.lib import wiring

_TRIGGER = re.compile(r"reg (\\\$auto\$verilog_backend\S+) += 0;")


def to_verilog(design: wiring.Component, name: str) -> str:
    text = verilog.convert(design, name=name, emit_src=False)
    # Yosys starts each `always @*` block by initialising a dummy register. In SystemVerilog mode
    # that is no event, and Icarus leaves the block's outputs at X. A zero delay makes it one.
    return _TRIGGER.sub(r"reg \1 ;\n  initial #0 \1  = 0;", text)
