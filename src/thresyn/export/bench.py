"""The self-checking Verilog bench of an exported engine."""

from thresyn.export.description import Description
from thresyn.export.templates import filled
from thresyn.export.vectors import Role, Vectors
from thresyn.hdl.ports import STATE, Register
from thresyn.model.commands import TRAILER

POWER_UP_CYCLES = 20_000
"""Allowed besides the longest command, for what a core does before its first."""


def verilog_bench(description: Description, vectors: Vectors) -> str:
    name, ports = description["module"], [port["name"] for port in description["ports"]]
    host = filled(
        f"{description['bus']}.v",
        name=name,
        connections=",\n".join(f"        .{port}({port})" for port in ports),
        registers=", ".join(f"{register.name} = {register.value}" for register in Register),
        state_bits=", ".join(f"{flag.upper()} = {bit}" for bit, flag in enumerate(STATE)),
    )
    return filled(
        "bench.v",
        name=name,
        host=host.rstrip(),
        count=len(vectors.words),
        cycles=vectors.cycles,
        cycles_mask=f"{2 ** TRAILER['cycles'] - 1:08x}",
        patience=2 * vectors.longest + POWER_UP_CYCLES,
        **{kind.name.lower(): kind.value for kind in Role},
    )
