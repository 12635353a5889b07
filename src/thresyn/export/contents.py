"""A saved memory or network in C: the commands that load it, and its scaling and names."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from typing import Any

import numpy as np

from thresyn.drivers.engines import driver_for
from thresyn.export.c_text import c_string
from thresyn.export.description import Description
from thresyn.export.templates import filled
from thresyn.export.whole_numbers import FINE_BITS, LOWEST, Feature, Target
from thresyn.memory.kinds import recall_options
from thresyn.model.array.interface import Contents
from thresyn.model.commands import Words
from thresyn.model.config import EngineConfig
from thresyn.model.link import PROTOCOL
from thresyn.preload import Preload

WORDS_A_LINE = 7


def features_of(facts: dict[str, Any], decimals: int) -> list[Feature]:
    """A memory has none."""
    return [
        Feature(
            centre=centre,
            spread=spread or math.inf,
            scale=facts["input_scale"],
            max_code=facts["input_limit"],
            decimals=decimals,
        )
        for centre, spread in zip(facts.get("centre", ()), facts.get("spread", ()), strict=True)
    ]


def contents_header(
    description: Description, config: EngineConfig, preload: Preload, function: str
) -> str:
    name = description["module"]
    return filled(
        "loadable.h",
        name=name,
        NAME=name.upper(),
        function=function,
        FUNCTION=function.upper(),
        thresyn=description["thresyn"],
        build=f"0x{description['build']}u",
        body=contents_function(description, preload, function, _commands(config, preload)),
    )


def contents_function(
    description: Description, preload: Preload, function: str, commands: Iterable[Words] = ()
) -> str:
    """A function, since a table that a program does not use would draw a warning."""
    name, facts, decimals = description["module"], preload.facts, description["decimals"]
    features = features_of(facts, decimals)
    names = facts.get("names", facts.get("classes", ()))
    lines, exceptions = _lines(features)
    tables = {
        "names": ("char *const", [c_string(str(each)) for each in names]),
        "feature_names": ("char *const", [*map(c_string, facts.get("features", ()))]),
        "lines": (f"{name}_line_t", lines),
        "exceptions": (f"{name}_exception_t", exceptions),
        "reals": ("double", [*_reals(facts, features)]),
        "commands": ("uint32_t", [*_command_rows(commands)]),
    }
    declared = {table: _table(table, *rest) for table, rest in tables.items() if rest[1]}
    pointer = {table: table if table in declared else "NULL" for table in tables}
    if features:
        declared["reals"] = f"#ifndef {name.upper()}_NO_FLOAT\n{declared['reals']}#endif\n"
        pointer["reals"] = f"{name.upper()}_UNLESS_NO_FLOAT(reals)"
    target = Target()
    if "target" in facts:
        step = facts["target"]["spread"] / facts["output_scale"]
        target = Target.of(facts["target"]["centre"] + step / 2, step, decimals)
    members = {
        "kind": f"{name}_holds_{_kind(preload)}".upper(),
        "inputs": facts.get("size", len(features)),
        "outputs": facts.get("sizes", [0])[-1],
        "count": len(names),
        "names": pointer["names"],
        "feature_names": pointer["feature_names"],
        "limit": recall_options(facts["size"]).limit if "size" in facts else 0,
        "gain": facts.get("gain", 0),
        "literal": int(facts.get("literal", 0)),
        "lines": pointer["lines"],
        "exceptions": pointer["exceptions"],
        "target": f"{{{', '.join(map(str, astuple(target)))}}}",
        "rejects": int("max_distance" in facts),
        "reals": pointer["reals"],
        "commands": pointer["commands"],
    }
    values = "".join(f"        {value}, /* {member} */\n" for member, value in members.items())
    return (
        f"static inline const {name}_contents_t *{function}(void)\n{{\n"
        f"{''.join(declared.values())}"
        f"    static const {name}_contents_t contents = {{\n{values}    }};\n"
        "    return &contents;\n}"
    )


def _kind(preload: Preload) -> str:
    if "centre" in preload.facts:
        return "regressor" if "target" in preload.facts else "classifier"
    assert isinstance(preload.contents, Contents)
    if preload.contents.rule == "prototype":
        return "prototypes"
    return "levels" if "gain" in preload.facts else "bits"


def _table(name: str, kind: str, rows: list[str]) -> str:
    body = "".join(f"        {row},\n" for row in rows)
    return f"    static const {kind} {name}[] = {{\n{body}    }};\n"


def _lines(features: list[Feature]) -> tuple[list[str], list[str]]:
    def whole(number: int) -> str:
        return "INT32_MIN" if number == LOWEST else str(number)

    lines: list[str] = []
    exceptions: list[str] = []
    for index, line in enumerate(map(Feature.line, features)):
        gain, fine_gain = divmod(line.gain, 2**FINE_BITS)
        ends = f"{whole(line.low)}, {whole(line.high)}"
        members = f"0x{gain:X}u, 0x{line.offset:X}u, {ends}, 0x{fine_gain:X}u, {len(exceptions)}"
        lines.append(f"{{{members}}}")
        exceptions += [f"{{{index}, {whole(at)}, {code}}}" for at, code in line.exceptions.items()]
    return lines, exceptions + ["{SIZE_MAX, 0, 0}"] * bool(features)


def _reals(facts: dict[str, Any], features: list[Feature]) -> Iterator[str]:
    """A spread of 0 stands for the infinite one of a feature that is ignored."""
    for feature in features:
        yield f"{feature.centre!r}, {feature.spread if feature.spread < math.inf else 0.0!r}"
    if "target" in facts:
        yield f"{facts['target']['centre']!r}, {facts['target']['spread']!r}"
    if "max_distance" in facts:
        yield repr(facts["max_distance"])


def _command_rows(commands: Iterable[Words]) -> Iterator[str]:
    command = None
    for command in commands:
        words = [str(len(command)), *(f"0x{word:X}u" for word in command.tolist())]
        for first in range(0, len(words), WORDS_A_LINE):
            yield ", ".join(words[first : first + WORDS_A_LINE])
    if command is not None:
        yield "0"


class _Transcriber:
    """A channel that keeps what it is sent, and answers with zeros."""

    version = PROTOCOL

    def __init__(self) -> None:
        self.commands: list[Words] = []

    def exchange(self, commands: Words, reply_words: int, *, once: bool, patience: int) -> Words:
        if reply_words == 1:  # The others only ask what is held.
            self.commands.extend(commands)
        return np.zeros((len(commands), reply_words), np.uint32)

    def close(self) -> None:
        pass


def _commands(config: EngineConfig, preload: Preload) -> list[Words]:
    """What the Python driver sends to load the same contents."""
    channel = _Transcriber()
    driver_for(config, channel).restore(preload.contents)  # type: ignore[arg-type]
    return channel.commands
