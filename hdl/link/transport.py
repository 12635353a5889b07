"""What any transport gives the link's endpoint, and takes from it: whole frames, with no check."""

from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.model.commands import WORD_BITS

FRAME_WORD = data.StructLayout({"data": WORD_BITS, "end": 1})
"""After each frame's header and payload comes a word with `end` set and a low byte of zero."""

FRAME_BYTE = data.StructLayout({"data": 8, "end": 1})
"""An entry with `end` set carries no byte."""

TRANSPORT = wiring.Signature(
    {
        "request": Out(stream.Signature(FRAME_WORD)),
        "reply": In(stream.Signature(FRAME_BYTE)),
        "busy": In(1),
    }
)
"""A transport passes on only the requests that came intact. It may lose or repeat any frame.

Each request gets one reply. While the endpoint is `busy` for long, the transport sends BUSY frames.
"""
