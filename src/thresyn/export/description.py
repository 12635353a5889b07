"""All that a host must know about an exported engine. The C header is written from this."""

from dataclasses import asdict
from importlib import import_module
from importlib.metadata import version
from itertools import accumulate
from typing import Any

from amaranth.hdl import Shape
from amaranth.lib import wiring

from thresyn.hdl.ports import STATE, Register
from thresyn.model.commands import TRAILER, WORD_BITS, Command, Layout
from thresyn.model.config import EngineConfig
from thresyn.preload import Preload

Description = dict[str, Any]


def describe(
    name: str, config: EngineConfig, bus: str, top: wiring.Component, preload: Preload | None
) -> Description:
    members = {"clk": wiring.In(1), "rst": wiring.In(1), **top.signature.members}
    description = {
        "format": "thresyn-export",
        "version": 1,
        "thresyn": version("thresyn"),
        "module": name,
        "engine": config.engine,
        "config": asdict(config),
        "bus": bus,
        "ports": [
            {
                "name": port,
                "direction": "input" if member.flow is wiring.In else "output",
                "bits": Shape.cast(member.shape).width,
            }
            for port, member in members.items()
        ],
        "word_bits": WORD_BITS,
        "commands": [_command(command) for command in config.commands],
        "trailer": _fields(TRAILER),
        "choices": _choices(config.engine),
        "preloaded": preload and preload.facts,
    }
    if bus == "wishbone":
        description["registers"] = {register.name: register.value for register in Register}
        description["state"] = _fields(STATE)
    return description


def _command(command: Command) -> Description:
    return {
        "name": command.name,
        "opcode": command.opcode,
        "summary": command.summary,
        "words": [_fields(layout) for layout in (command.header, *command.parameters)],
        "sends": command.sends,
        "report": [_fields(layout) for layout in command.report],
        "returns": command.returns,
    }


def _fields(layout: Layout) -> list[Description]:
    shifts = accumulate(layout.values(), initial=0)
    return [
        {"name": name, "shift": shift, "bits": bits}
        for (name, bits), shift in zip(layout.items(), shifts, strict=False)
    ]


def _choices(engine: str) -> dict[str, list[str]]:
    """The command set's lists of names, such as its update orders. A name's index is its code."""
    definitions = vars(import_module(f"thresyn.model.{engine}.commands"))
    return {
        name.lower(): list(value)
        for name, value in definitions.items()
        if name[0].isupper() and isinstance(value, tuple) and isinstance(value[0], str)
    }
