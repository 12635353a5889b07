"""What any transport gives the link's endpoint, and takes from it: whole frames, with no check."""

from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.model.commands import WORD_BITS

FRAME_WORD = data.StructLayout({"data": WORD_BITS, "end": 1})
"""After each frame's header and payload comes a word with `end` set and a low byte of zero."""

FRAME_BYTE = data.StructLayout({"data": 8, "end": 1})
"""An entry with `end` set carries no byte."""


def _transport(reply: data.Layout) -> wiring.Signature:
    return wiring.Signature(
        {
            "request": Out(stream.Signature(FRAME_WORD)),
            "reply": In(stream.Signature(reply)),
            "busy": In(1),
        }
    )


TRANSPORT = _transport(FRAME_BYTE)
"""A transport passes on only the requests that came intact, in order. It may lose any frame.

Each request gets one reply. While the endpoint is `busy` for long, the transport sends BUSY frames.
"""

WIDE_TRANSPORT = _transport(FRAME_WORD)
"""The same, with replies in whole words, which costs more logic."""
