"""Wiring that `wiring.connect` does not cover."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any

from amaranth.hdl import Module, Value
from amaranth.lib.wiring import In


def joined(ports: Sequence[Value], values: Sequence[Value]) -> list[Any]:
    """The assignments of `values` to an array of `ports`."""
    return [port.eq(value) for port, value in zip(ports, values, strict=True)]


def alike(target: object, source: object, *names: str) -> list[Any]:
    """The assignments to the ports of `target` from those of `source` with the same `names`."""
    return [getattr(target, name).eq(getattr(source, name)) for name in names]


def share(m: Module, server: Any, clients: Sequence[Any]) -> None:
    """Join an interface to several of its opposites, which take turns.

    The server's outputs go to every client. Its inputs are the OR of theirs, so a client drives
    zeros unless it is its turn.
    """
    theirs = [{path: port for path, _, port in each.signature.flatten(each)} for each in clients]
    for path, member, port in server.signature.flatten(server):
        ours, ports = Value.cast(port), [Value.cast(client[path]) for client in theirs]
        if member.flow == In:
            m.d.comb += ours.eq(reduce(or_, ports))
        else:
            m.d.comb += [each.eq(ours) for each in ports]
