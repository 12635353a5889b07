"""The host's end of an engine's two streams."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thresyn.common.errors import DeviceError
from thresyn.model.commands import TRAILER, Command, Words, pack_fields, unpack_fields


class Channel(Protocol):
    """Carries words to an engine and back: the compiled RTL, a cocotb bench or a serial link."""

    def exchange(self, commands: Words, reply_words: int, *, once: bool) -> Words:
        """Run one command for each row, and return one row of `reply_words` for each.

        Unless `once` is set, rows may run in any order and more than once.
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

    def __init__(self, channel: Channel) -> None:
        self.channel = channel

    def close(self) -> None:
        self.channel.close()

    def call(
        self, command: Command, data: Words | None = None, *, returns: int = 0, **fields: ArrayLike
    ) -> Replies:
        """Run `command`, once for each row of `data` and each element of the array fields.

        `returns` is the number of data words in each reply.
        """
        fields["opcode"] = command.opcode
        head = [pack_fields(layout, fields) for layout in (command.header, *command.parameters)]
        rows = np.broadcast(*head).size if data is None else len(data)
        words = np.empty((rows, len(head) + (0 if data is None else data.shape[1])), np.uint32)
        for index, word in enumerate(head):
            words[:, index] = word
        if data is not None:
            words[:, len(head) :] = data

        replies = self.channel.exchange(words, len(command.report) + returns + 1, once=command.once)

        trailer = unpack_fields(TRAILER, replies[:, -1])
        if trailer["refused"].any():
            raise DeviceError(f"The core refused a {command.name} command.")
        report: dict[str, NDArray[np.int64]] = {}
        for index, layout in enumerate(command.report):
            report |= unpack_fields(layout, replies[:, index])
        data = replies[:, len(command.report) : -1]
        return Replies(report, data, trailer["flag"].astype(bool), trailer["cycles"])
