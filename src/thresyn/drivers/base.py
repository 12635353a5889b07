"""The host's end of an engine's two streams."""

from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thresyn.common.errors import DeviceError
from thresyn.drivers.patience import patience_for
from thresyn.model.array.commands import CLEAR, HOLD, HOLD_PROTOTYPES, STATUS, TEACH
from thresyn.model.commands import TRAILER, Command, Words, pack_fields, unpack_fields
from thresyn.model.config import EngineConfig


class OldGatewareError(DeviceError):
    """A command that the board's protocol version lacks. Nothing was sent."""


class RefusedError(DeviceError):
    """The core does not know a command, or found an argument out of range."""


class Channel(Protocol):
    """Carries words to an engine and back: the compiled RTL, a cocotb bench or a link."""

    version: int
    """The protocol version of what it talks to, which says which commands that has."""

    def exchange(self, commands: Words, reply_words: int, *, once: bool, patience: int) -> Words:
        """Run one command for each row, and return one row of `reply_words` for each.

        Unless `once` is set, rows may run in any order and more than once. A command that
        takes more than `patience` cycles raises HungError.
        """

    def close(self) -> None: ...


@dataclass(frozen=True)
class Replies:
    """The replies to a batch of commands, one row each."""

    report: dict[str, NDArray[np.int64]]
    data: Words
    flag: NDArray[np.bool_]
    cycles: NDArray[np.int64]


class Driver:
    """Encodes commands and decodes replies. Each engine's driver adds its model's methods."""

    def __init__(self, config: EngineConfig, channel: Channel) -> None:
        self.channel, self._patience_for = channel, partial(patience_for, config)
        self._held: int | None = None
        """The patterns that an array holds, if that is known."""

    def close(self) -> None:
        self.channel.close()

    def require_version(self, since: int, what: str) -> None:
        """Older gateware would run the data words of a command that it lacks as commands."""
        if self.channel.version < since:
            raise OldGatewareError(
                f"{what} needs protocol version {since}, and the board's bitstream has version "
                f"{self.channel.version}. Build and load a new one with `thresyn program`."
            )

    def call(
        self, command: Command, data: Words | None = None, *, returns: int = 0, **fields: ArrayLike
    ) -> Replies:
        """Run `command`, once for each row of `data` and each element of the array fields.

        `returns` is the number of data words in each reply.
        """
        self.require_version(command.since, command.name)
        fields["opcode"] = command.opcode
        head = [pack_fields(layout, fields) for layout in (command.header, *command.parameters)]
        rows = np.broadcast(*head).size if data is None else len(data)
        words = np.empty((rows, len(head) + (0 if data is None else data.shape[1])), np.uint32)
        for index, word in enumerate(head):
            words[:, index] = word
        if data is not None:
            words[:, len(head) :] = data

        if command in (HOLD, CLEAR, HOLD_PROTOTYPES, TEACH):
            self._held = None
        replies = self.channel.exchange(
            words,
            len(command.report) + returns + 1,
            once=command.once,
            patience=self._patience_for(fields, self._held),
        )

        trailer = unpack_fields(TRAILER, replies[:, -1])
        if trailer["refused"].any():
            raise RefusedError(f"The core refused a {command.name} command.")
        report: dict[str, NDArray[np.int64]] = {}
        for index, layout in enumerate(command.report):
            report |= unpack_fields(layout, replies[:, index])
        if command in (HOLD, STATUS):
            self._held = int(np.ravel({**fields, **report}["count"])[-1])
        data = replies[:, len(command.report) : -1]
        return Replies(report, data, trailer["flag"].astype(bool), trailer["cycles"])
