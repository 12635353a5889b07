"""The host's side of the link: a channel that survives lost and damaged frames."""

import secrets
from collections.abc import Sequence
from itertools import count
from typing import Protocol

import numpy as np

from thresyn.common.errors import DeviceError
from thresyn.devices.frames import SEQUENCES, Frame
from thresyn.devices.handover import Handover, Mark, read_handover
from thresyn.devices.ladder import Ladder
from thresyn.devices.window import Window
from thresyn.drivers.patience import HungError
from thresyn.model.array.commands import STATUS
from thresyn.model.commands import Words, pack_fields
from thresyn.model.link import (
    BYTES_A_HEARTBEAT,
    HEADER,
    IDENTITY,
    OLDEST_PROTOCOL,
    PROTOCOL,
    Identity,
    Kind,
    encoded_size,
    least_heartbeat,
)

QUIET = 0.15
"""Seconds without any frame, BUSY ones included, after which requests are sent again."""
LONGEST_QUIET = 1.0
"""A board that proves slower, as a virtual one on a busy machine does, gets up to this long."""
SILENCE = 3.0
"""Seconds without any frame after which the board counts as gone."""
GREETING_SILENCE = 1.0
BUSY_GREETING = 10.0
"""Seconds that a greeting waits for a board to finish an earlier host's command."""
MAX_RESENDS = 60
"""In a row, with no request answered."""
SPARE_HEARTBEATS = 50
LONGEST_IDENTITY = 64
SPARE_BYTES = 32
"""More than framing adds to the replies that are grouped in one frame."""


class Transport(Protocol):
    """Carries frames to a board and back, in order. It may lose them."""

    name: str
    frame_bytes: int
    """Commands are grouped into frames up to this size."""

    def transfer(self, frames: Sequence[Frame]) -> list[Frame]:
        """Send `frames`, and return the intact ones that have come, waiting briefly for one."""

    def seconds_for(self, size: int) -> float:
        """The time that `size` bytes take to cross."""

    def clock(self) -> float: ...

    def close(self) -> None: ...


class InUseError(DeviceError):
    """Another program has the board."""


class SilentError(DeviceError):
    """Nothing intelligible came back."""


class Link:
    """A connection. `identity` is what the board said about itself."""

    def __init__(self, transport: Transport) -> None:
        self.transport, self.name, self.close = transport, transport.name, transport.close
        self._nonce = 1 + secrets.randbelow(2 ** HEADER["nonce"] - 1)
        self._numbers = (number % SEQUENCES for number in count(secrets.randbelow(SEQUENCES)))
        self.ladder: Ladder | None = None
        """Chooses the rate, on a UART that has a choice."""
        self._patience = 0
        """Cycles for the longest request that the board may still be running."""
        self._quiet, self.resends = QUIET, 0
        self.mark = Mark(self._nonce, 0)
        """That of the last frame sent."""
        self.handover: Handover | None = None
        """What this host left on the board, if nothing has reset or greeted it since."""
        self._left = read_handover(self.name)
        if self._left is not None:
            # A board that still has the mark takes this for a resend, and sends only a trailer.
            status = np.array(pack_fields(STATUS.header, {"opcode": STATUS.opcode}), "<u4")
            self._transfer([Frame(Kind.RUN, *self._left.mark, status.tobytes())])
        greeting = Window([b""], 0, self._numbers, once=False)
        (about,) = self._converse(Kind.HELLO, greeting, LONGEST_IDENTITY, heartbeats=None)
        self._left, self.version = None, about[0]
        if self.version > PROTOCOL:
            raise DeviceError(
                f"The board on {self.name} speaks protocol version {self.version}, and this "
                f"thresyn speaks up to {PROTOCOL}. Upgrade thresyn to use it."
            )
        if self.version < OLDEST_PROTOCOL or len(about) < IDENTITY.size:
            raise DeviceError(
                f"The board on {self.name} speaks protocol version {self.version}, which this "
                "thresyn does not. Build and load a new bitstream with `thresyn program`."
            )
        self.identity = Identity.decode(about)

    def exchange(self, commands: Words, reply_words: int, *, once: bool, patience: int) -> Words:
        about, longest = self.identity, 4 * max(commands.shape[1], reply_words)
        room = min(self.transport.frame_bytes, about.window // 2, about.reply_buffer - SPARE_BYTES)
        group = 1 if once else max(1, min(len(commands), room // longest))
        if encoded_size(4 * commands.shape[1]) + 4 > about.window or (
            encoded_size(4 * reply_words) >= about.reply_buffer
        ):
            raise DeviceError("The command or its reply is too long for the board's buffers.")
        data, size = commands.astype("<u4", copy=False).tobytes(), 4 * group * commands.shape[1]
        requests = [data[start : start + size] for start in range(0, len(data), size)]
        window = Window(requests, about.window - 4, self._numbers, once=once)

        # The board's own heartbeats count its cycles, however slowly it runs. It also beats
        # while it receives.
        self._patience, resends = max(self._patience, group * patience), self.resends
        receiving = min(len(data), about.window) // BYTES_A_HEARTBEAT
        working = self._patience // least_heartbeat(about.clock_hz)
        heartbeats = working + receiving + SPARE_HEARTBEATS
        replies = bytearray().join(self._converse(Kind.RUN, window, group * longest, heartbeats))
        if requests and self.resends == resends:  # No second copy of a request is still to run.
            self._patience = 0

        if len(replies) != 4 * len(commands) * reply_words:
            raise DeviceError(f"The board on {self.name} sent a reply of the wrong length.")
        return np.frombuffer(replies, "<u4").reshape(len(commands), reply_words)

    def _converse(
        self, kind: Kind, window: Window, longest: int, heartbeats: int | None
    ) -> list[bytes]:
        """Get a reply to every request. No payload, either way, is over `longest` bytes.

        The board has hung after more than `heartbeats` BUSY frames in a row.
        """
        clock, ladder, nonce = self.transport.clock, self.ladder, self._nonce
        began = heard = quiet_since = clock()
        silence, busy = GREETING_SILENCE if kind == Kind.HELLO else SILENCE, Kind.BUSY
        tries = beats = 0
        while not window.finished:
            # The rate changes only once nothing is in flight.
            due = ladder is not None and ladder.due
            draining = due and bool(window.flying)
            if ladder is not None and due and not draining:
                alive, quiet_since = ladder.climb(), clock()
                heard = quiet_since if alive else heard
            requests = () if draining else window.sendable()
            frames = self._transfer([Frame(kind, nonce, *request) for request in requests])
            now, answered, lost = clock(), 0, 0
            for its_kind, its_nonce, sequence, payload in frames:
                if not payload and its_kind == Kind.HELLO:
                    continue  # Our own, from a port that echoes.
                pause, heard, quiet_since = now - heard, now, now
                beats = beats + 1 if its_kind is busy else 0
                if its_nonce != nonce or sequence not in window.sent:
                    tries = 0 if its_kind is Kind.RUN else tries  # It is clearing a backlog.
                    continue
                if its_kind is kind:
                    if pause > self._quiet and sequence not in window.flying:  # Late, not lost.
                        self._quiet = min(2 * pause, LONGEST_QUIET)
                    lost += window.answer(sequence, payload)
                    answered, tries = answered + 1, 0
                elif its_kind == Kind.UNCONNECTED:
                    raise DeviceError(
                        f"The board on {self.name} has been reset or reprogrammed, or another "
                        "program has taken it, and has lost its memory. Connect and load it again."
                    )
            self.resends += lost
            if ladder is not None:
                ladder.note(answered, lost)

            crossing = self.transport.seconds_for(encoded_size(longest) + 4 * BYTES_A_HEARTBEAT)
            if now - heard > (waited := silence + crossing):
                raise SilentError(
                    f"No answer from {self.name} in {waited:.0f} s. Check that the board is "
                    "plugged in, is powered and holds a thresyn bitstream; `thresyn doctor` checks "
                    "the rest."
                )
            if now - quiet_since > self._quiet + crossing:
                quiet_since, tries, beats = now, tries + 1, 0
                self.resends += window.give_up()
                if ladder is not None:
                    ladder.note_silence()
            if tries > MAX_RESENDS:
                raise DeviceError(
                    f"The board on {self.name} is alive, but {MAX_RESENDS} tries in a row were "
                    "garbled. Check the cable, and on a serial port try a lower baud rate."
                )
            if heartbeats is not None and beats > heartbeats:
                raise HungError(self._patience)
            if heartbeats is None and beats and now - began > BUSY_GREETING:
                raise DeviceError(
                    f"The board on {self.name} is still busy with an earlier command. Try again "
                    "later. If it stays so, it has hung, and must be reset."
                )
        return window.replies()

    def _transfer(self, frames: list[Frame]) -> list[Frame]:
        if frames:
            self.mark = Mark(frames[-1].nonce, frames[-1].sequence)
        replies = self.transport.transfer(frames)
        if self._left is not None:
            heard = [
                (reply.kind, reply.nonce, reply.sequence, len(reply.payload)) for reply in replies
            ]
            if (Kind.RUN, *self._left.mark, 4) in heard:
                self.handover = self._left
        return replies
