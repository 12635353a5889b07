"""All that a host must know about an exported engine. The C header is written from this."""

import json
import re
import zlib
from dataclasses import asdict
from importlib import import_module
from importlib.metadata import version
from itertools import accumulate
from pathlib import Path
from typing import Any

from amaranth.hdl import Shape
from amaranth.lib import wiring

from thresyn.common.errors import InputError
from thresyn.common.files import FilePath
from thresyn.export.templates import filled
from thresyn.hdl.engines import ENGINES
from thresyn.hdl.ports import STATE, Register
from thresyn.model.commands import TRAILER, WORD_BITS, Command, Layout
from thresyn.model.config import EngineConfig
from thresyn.preload import Preload

Description = dict[str, Any]


def describe(
    name: str,
    config: EngineConfig,
    bus: str,
    top: wiring.Component,
    preload: Preload | None,
    decimals: int,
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
        "build": build_id(config, decimals),
        "decimals": decimals,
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


def build_id(config: EngineConfig, decimals: int) -> str:
    """A hash of all that a header of contents must agree on with its engine's header."""
    commands = [_command(command) | {"summary": ""} for command in config.commands]
    layout = filled("contents.h", name="", NAME="")
    return f"{zlib.crc32(json.dumps([asdict(config), commands, layout, decimals]).encode()):08X}"


def read_description(path: FilePath) -> tuple[Description, EngineConfig]:
    """An earlier export's description, and its build."""
    try:
        description = json.loads(Path(path).read_bytes())
        if description["format"] != "thresyn-export":
            raise ValueError
        config = ENGINES[description["engine"]].config(**description["config"])
        require_name(description["module"])
    except ValueError, TypeError, KeyError:
        raise InputError(f"{path} is not the .json file of an export.") from None
    if description.get("build") != build_id(config, description.get("decimals")):
        raise InputError(
            f"{path} has been changed, or is from a thresyn whose engine differs from this one's. "
            "Export the engine again."
        )
    return description | {"thresyn": version("thresyn")}, config


def require_name(name: str) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z]\w{0,63}", name, re.ASCII):
        raise InputError(
            f"The name must be a letter and then up to 63 letters, digits or _, not {name!r}."
        )
    return name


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
