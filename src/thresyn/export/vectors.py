"""Test vectors: the words of a run in which the RTL agreed with the golden model in every value."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial

import numpy as np

from thresyn.common import progress
from thresyn.drivers.engines import driver_for
from thresyn.model.array.commands import FINE_PERCEPTRON
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Contents, RecallOptions
from thresyn.model.commands import OPCODE_BITS, TRAILER, Words, pack_fields, unpack_fields
from thresyn.model.config import EngineConfig
from thresyn.model.engines import model_for
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.interface import Network
from thresyn.sim.checks.networks import hold_patterns
from thresyn.sim.checks.scoreboard import Scoreboard
from thresyn.sim.checks.suites import random_commands
from thresyn.sim.cxxrtl.compiled import CompiledCore

COMMANDS = 20
"""Enough for every kind of command."""
USES = 8
"""Recalls or predictions with the preloaded contents."""
FEWEST_NEURONS = 4
WORK = 1_200_000_000
"""What a quick bench may take: its cycles, times the statements of the engine's Verilog."""
CYCLES_A_WORD = {"axis": 0.4, "wishbone": 4.3}
"""What the bench's stalls and polling add to each word."""


class Role(IntEnum):
    """The digit before each word in the file."""

    SEND = 1
    EXPECT = 2
    TRAILER = 3


@dataclass
class Vectors:
    words: list[tuple[Role, int, str]] = field(default_factory=list)
    """Each with the name of the command that it begins, if it begins one."""
    longest: int = 0
    """The cycles of the longest command."""
    cycles: int = 0
    """About the cycles of the whole bench."""

    def as_hex(self) -> str:
        """For $readmemh, with one word on each line, so that a failure can name the line."""
        return "".join(
            f"{k:x}_{word:08x}{name and f' // {name}'}\n" for k, word, name in self.words
        )


class _TooLongError(Exception):
    pass


class _Recorder:
    """A channel that notes what passes through the compiled RTL, for at most `most_cycles`."""

    def __init__(self, config: EngineConfig, bus: str) -> None:
        self.channel = channel = CompiledCore(config)
        self.version, self.close, self.vectors = channel.version, channel.close, Vectors()
        self.cycles_a_word, self.most_cycles = CYCLES_A_WORD[bus], math.inf
        self.names = {command.opcode: command.name for command in config.commands}

    def exchange(self, commands: Words, reply_words: int, *, once: bool, patience: int) -> Words:
        replies = self.channel.exchange(commands, reply_words, once=once, patience=patience)
        vectors = self.vectors
        fields = unpack_fields(TRAILER, replies[:, -1])
        vectors.longest = int(fields["cycles"].max(initial=vectors.longest))
        on_the_bus = self.cycles_a_word * (commands.size + replies.size)
        vectors.cycles += int(fields["cycles"].sum() + on_the_bus)
        if vectors.cycles > self.most_cycles:
            raise _TooLongError
        # The cycles that a command takes depend on how its streams stall.
        trailers = pack_fields(TRAILER, {**fields, "cycles": 0}).tolist()
        for sent, reply, trailer in zip(commands.tolist(), replies.tolist(), trailers, strict=True):
            vectors.words.append((Role.SEND, sent[0], self.names[sent[0] % 2**OPCODE_BITS]))
            vectors.words += [(Role.SEND, word, "") for word in sent[1:]]
            vectors.words += [(Role.EXPECT, word, "") for word in reply[:-1]]
            vectors.words.append((Role.TRAILER, trailer, ""))
        return replies


Stage = Callable[[Scoreboard, np.random.Generator], None]
"""A part of the bench."""


def quick_cycles(verilog: str) -> int:
    """Icarus takes a time for each cycle that grows with the design."""
    return WORK // (verilog.count("assign ") + verilog.count("always "))


def record(
    config: EngineConfig,
    contents: Contents | Network | None,
    bus: str,
    seed: int,
    most_cycles: float = math.inf,
) -> Vectors:
    """Read back and use `contents`, if there are any, and then run random commands.

    Each stage takes the most thorough form that keeps the bench within `most_cycles`, or else its
    least. The simulator here is given its contents by commands, so the vectors test the preloading.
    """

    def run(held: Contents | Network | None, *stages: Stage, most: float = math.inf) -> Vectors:
        with closing(_Recorder(config, bus)) as recorder:
            scoreboard: Scoreboard = Scoreboard(driver_for(config, recorder), model_for(config))
            if held is not None:
                scoreboard.run("restore", lambda d: d.restore(held))
            recorder.vectors = Vectors(longest=recorder.vectors.longest)
            recorder.most_cycles = most
            for stage in stages:
                stage(scoreboard, np.random.default_rng(seed))
            return recorder.vectors

    def fitting(held: Contents | Network | None, forms: list[Stage], most: float) -> Stage:
        """The forms grow, and trying one far too large would take long. So they go in order."""
        if most == math.inf:
            return forms[-1]
        chosen = forms[0]
        with suppress(_TooLongError):
            for form in forms[1:]:
                run(held, form, most=most)
                chosen = form
        return chosen

    with progress.task("Recording test vectors"):
        stages = []
        if contents is not None:
            most_cycles /= 2
            # Reading back takes at least a cycle for each weight.
            plans = [
                (False, 1),
                (False, USES),
                *[(True, USES)] * (contents.weights.size < most_cycles),
            ]
            uses: list[Stage] = [partial(_use, contents, *plan) for plan in plans]
            stages.append(fitting(contents, uses, most_cycles))
        commands: list[Stage] = [partial(_every_command, each) for each in _halvings(config)]
        stages.append(fitting(None, commands[::-1], most_cycles))
        return run(contents, *stages)


def _halvings(config: EngineConfig) -> Iterator[EngineConfig]:
    """The build, and then ones that hold ever smaller networks."""
    assert isinstance(config, ArrayConfig | LayersConfig)
    yield config
    most = max(config.neurons, config.inputs)
    while (most := most // 2) >= FEWEST_NEURONS:
        sizes = {name: min(getattr(config, name), most) for name in ("neurons", "inputs")}
        if isinstance(config, LayersConfig):  # The rows and the slots stay those of the build.
            sizes |= {"weight_rows": config.weight_rows, "samples": config.samples}
        yield config.changed(**sizes)


def _every_command(config: EngineConfig, scoreboard: Scoreboard, rng: np.random.Generator) -> None:
    """On networks that `config` holds, which may be smaller than the device's own."""
    device = scoreboard.device
    random_commands(Scoreboard(device, model_for(config)), rng, COMMANDS)
    if FINE_PERCEPTRON in device.config.commands and FINE_PERCEPTRON not in config.commands:
        hold_patterns(scoreboard, rng, config.max_size)  # type: ignore[attr-defined]
        scoreboard.run("fine updates", lambda d: d.perceptron(1, 2, spacing=2))
        scoreboard.run("read", lambda d: d.snapshot())


def _use(
    contents: Contents | Network,
    read_back: bool,
    uses: int,
    scoreboard: Scoreboard,
    rng: np.random.Generator,
) -> None:
    if read_back:
        scoreboard.run("read", lambda d: d.snapshot())
    if isinstance(contents, Network):
        one = scoreboard.model.config.formats.value.one
        inputs = rng.integers(-one, one + 1, (uses, contents.sizes[0]))
        scoreboard.run("predict", lambda d: d.predict(inputs))
    elif len(patterns := contents.patterns[:uses]):
        flipped = rng.random(patterns.shape) < 0.1
        if contents.rule == "prototype":
            scoreboard.run("match", lambda d: d.match(np.where(flipped, -patterns, patterns)))
        else:
            options = RecallOptions("rounds", 100)
            scoreboard.run("recall", lambda d: d.recall((patterns > 0) ^ flipped, options))
