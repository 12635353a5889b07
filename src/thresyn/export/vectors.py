"""Test vectors: the words of a run in which the RTL agreed with the golden model in every value."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from thresyn.common import progress
from thresyn.drivers.base import Channel
from thresyn.drivers.engines import driver_for
from thresyn.model.array.interface import Contents, RecallOptions
from thresyn.model.commands import OPCODE_BITS, TRAILER, Words, pack_fields, unpack_fields
from thresyn.model.config import EngineConfig
from thresyn.model.engines import model_for
from thresyn.model.layers.interface import Network
from thresyn.sim.checks.scoreboard import Scoreboard
from thresyn.sim.checks.suites import random_commands
from thresyn.sim.cxxrtl.compiled import CompiledCore

COMMANDS = 20
"""Enough for every kind of command, at the build's full size."""
USES = 8
"""Recalls or predictions with the preloaded contents."""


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

    def as_hex(self) -> str:
        """For $readmemh, with one word on each line, so that a failure can name the line."""
        return "".join(
            f"{k:x}_{word:08x}{name and f' // {name}'}\n" for k, word, name in self.words
        )


class _Recorder:
    """A channel that notes what passes through another."""

    def __init__(self, channel: Channel, config: EngineConfig) -> None:
        self.channel, self.close, self.vectors = channel, channel.close, Vectors()
        self.version = channel.version
        self.names = {command.opcode: command.name for command in config.commands}

    def exchange(self, commands: Words, reply_words: int, *, once: bool, patience: int) -> Words:
        replies = self.channel.exchange(commands, reply_words, once=once, patience=patience)
        vectors = self.vectors
        fields = unpack_fields(TRAILER, replies[:, -1])
        vectors.longest = int(fields["cycles"].max(initial=vectors.longest))
        # The cycles that a command takes depend on how its streams stall.
        trailers = pack_fields(TRAILER, {**fields, "cycles": 0}).tolist()
        for sent, reply, trailer in zip(commands.tolist(), replies.tolist(), trailers, strict=True):
            vectors.words.append((Role.SEND, sent[0], self.names[sent[0] % 2**OPCODE_BITS]))
            vectors.words += [(Role.SEND, word, "") for word in sent[1:]]
            vectors.words += [(Role.EXPECT, word, "") for word in reply[:-1]]
            vectors.words.append((Role.TRAILER, trailer, ""))
        return replies


def record(config: EngineConfig, contents: Contents | Network | None, seed: int) -> Vectors:
    """Read back and use `contents`, if there are any, and then run random commands.

    The simulator here is given its contents by commands, so the vectors test the preloading too.
    """
    recorder, rng = _Recorder(CompiledCore(config), config), np.random.default_rng(seed)
    scoreboard: Scoreboard = Scoreboard(driver_for(config, recorder), model_for(config))
    with progress.task("Recording test vectors"):
        if contents is not None:
            scoreboard.run("restore", lambda d: d.restore(contents))
        recorder.vectors = Vectors(longest=recorder.vectors.longest)
        if contents is not None:
            scoreboard.run("read", lambda d: d.snapshot())
            _use(scoreboard, contents, rng)
        random_commands(scoreboard, rng, scoreboard.commands + COMMANDS)
    recorder.close()
    return recorder.vectors


def _use(scoreboard: Scoreboard, contents: Contents | Network, rng: np.random.Generator) -> None:
    if isinstance(contents, Network):
        one = scoreboard.model.config.formats.value.one
        inputs = rng.integers(-one, one + 1, (USES, contents.sizes[0]))
        scoreboard.run("predict", lambda d: d.predict(inputs))
    elif len(patterns := contents.patterns[:USES]):
        flipped = rng.random(patterns.shape) < 0.1
        if contents.rule == "prototype":
            scoreboard.run("match", lambda d: d.match(np.where(flipped, -patterns, patterns)))
        else:
            options = RecallOptions("rounds", 100)
            scoreboard.run("recall", lambda d: d.recall((patterns > 0) ^ flipped, options))
