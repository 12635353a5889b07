"""The host's side of the serial link: a channel that survives lost and damaged bytes."""

import secrets
import time
from collections.abc import Callable, Sequence
from itertools import count
from typing import Protocol

import numpy as np

from thresyn.common.errors import DeviceError
from thresyn.devices.frames import Frame, FrameDecoder
from thresyn.devices.window import Window
from thresyn.model.commands import Words
from thresyn.model.link import HEADER, IDENTITY, PROTOCOL, Kind, encoded_size

FRAME_BYTES = 240
"""Commands are grouped up to this, which keeps framing under 5% and a resend cheap."""
QUIET = 0.15
"""Seconds without any frame, BUSY ones included, after which requests are sent again."""
PATIENCE = 3.0
"""Seconds without any frame after which the board counts as gone."""
MAX_RESENDS = 60
"""In a row, with no request answered."""
READ_TIMEOUT = 0.02


class Port(Protocol):
    """As much of a pyserial port as the link needs. Reads time out after `READ_TIMEOUT`."""

    @property
    def in_waiting(self) -> int: ...

    def read(self, size: int, /) -> bytes: ...

    def write(self, data: bytes, /) -> int | None: ...

    def close(self) -> None: ...


class SilentError(DeviceError):
    """Nothing intelligible came back."""


class Link:
    """A connection. `identity` is what the board said about itself, still encoded."""

    def __init__(
        self,
        port: Port,
        name: str,
        *,
        greeting_patience: float = PATIENCE,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._port, self.name, self._clock = port, name, clock
        self._decoder = FrameDecoder()
        self._nonce = 1 + secrets.randbelow(2 ** HEADER["nonce"] - 1)
        self._numbers = (number % 2 ** HEADER["sequence"] for number in count(1))
        self._window = self._reply_buffer = 0
        self.resends = 0
        (self.identity,) = self._converse(Kind.HELLO, [b""], greeting_patience, once=False)
        if self.identity[:1] != bytes([PROTOCOL]) or len(self.identity) < IDENTITY.size:
            theirs = self.identity[0] if self.identity else "none"
            raise DeviceError(
                f"The board on {name} speaks protocol version {theirs}, and this thresyn speaks "
                f"{PROTOCOL}. Build and load a new bitstream with `thresyn program`."
            )
        self._window, self._reply_buffer = (2**n for n in IDENTITY.unpack_from(self.identity)[2:4])

    def exchange(self, commands: Words, reply_words: int, *, once: bool) -> Words:
        longest = 4 * max(commands.shape[1], reply_words)
        group = 1 if once else max(1, FRAME_BYTES // longest)
        if encoded_size(4 * commands.shape[1]) + 4 > self._window or (
            encoded_size(4 * reply_words) >= self._reply_buffer
        ):
            raise DeviceError("The command or its reply is too long for the board's buffers.")
        words = commands.astype("<u4")
        requests = [words[k : k + group].tobytes() for k in range(0, len(words), group)]
        replies = bytearray().join(self._converse(Kind.RUN, requests, PATIENCE, once=once))
        if len(replies) != 4 * len(commands) * reply_words:
            raise DeviceError(f"The board on {self.name} sent a reply of the wrong length.")
        return np.frombuffer(replies, "<u4").reshape(len(commands), reply_words)

    def close(self) -> None:
        self._port.close()

    def _converse(
        self, kind: Kind, requests: Sequence[bytes], patience: float, *, once: bool
    ) -> list[bytes]:
        """Get a reply to every request."""
        window = Window(requests, self._window - 4, self._numbers, once=once)
        tries, heard = 0, self._clock()
        quiet_since = heard
        while not window.finished:
            frames = (Frame(kind, self._nonce, *request) for request in window.sendable())
            for frame in self._transfer(b"".join(frame.encode() for frame in frames)):
                if frame.kind == Kind.HELLO and not frame.payload:
                    continue  # Our own, from a port that echoes.
                heard = quiet_since = self._clock()
                if frame.nonce != self._nonce or not window.has_sent(frame.sequence):
                    continue
                if frame.kind == Kind.UNCONNECTED:
                    raise DeviceError(
                        f"The board on {self.name} has been reset or reprogrammed, or another "
                        "program has taken it, and has lost its memory. Connect and load it again."
                    )
                if frame.kind == kind:
                    self.resends += window.answer(frame.sequence, frame.payload)
                    tries = 0

            if (now := self._clock()) - heard > patience:
                raise SilentError(
                    f"No answer from {self.name} in {patience:g} s. Check that the board is "
                    "powered and holds a thresyn bitstream; `thresyn doctor` checks the rest."
                )
            if now - quiet_since > QUIET:
                quiet_since, tries = now, tries + 1
                self.resends += window.give_up()
            if tries > MAX_RESENDS:
                raise DeviceError(
                    f"The board on {self.name} is alive, but {MAX_RESENDS} tries in a row were "
                    "garbled. Check the cable, or build for a lower --baud."
                )
        return window.replies()

    def _transfer(self, outgoing: bytes) -> list[Frame]:
        try:
            if outgoing:
                self._port.write(outgoing)
            return self._decoder.feed(self._port.read(max(1, self._port.in_waiting)))
        except OSError as error:
            raise DeviceError(
                f"Lost {self.name}: {error}. Is the board still plugged in?"
            ) from None
