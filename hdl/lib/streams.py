"""The ports that every engine has, and the framing of its replies."""

from amaranth.hdl import Module, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.lib.counter import count_up
from thresyn.hdl.lib.pipeline import register
from thresyn.model.commands import TRAILER, WORD_BITS, Layout

RESULT_WORD = data.StructLayout({"data": WORD_BITS, "last": 1})

ENGINE = wiring.Signature(
    {"command": In(stream.Signature(WORD_BITS)), "result": Out(stream.Signature(RESULT_WORD))}
)
"""Command words in, result words out. `last` marks the trailer of each reply."""


def view(layout: Layout, word: Value) -> data.View:
    """The fields of `word`, by name."""
    struct = data.StructLayout(dict(layout))
    return struct(word[: struct.size])


def pack(m: Module, layout: Layout, **values: Value | int) -> Value:
    """A word with its fields set to `values`. Call it outside any condition."""
    word = Signal(WORD_BITS)
    fields = view(layout, word)
    m.d.comb += [fields[name].eq(value) for name, value in values.items()]
    return word


class Trailer(wiring.Component):
    """Counts a command's cycles and forms its trailer word.

    `start` is high in the cycle that takes the header. The count includes that cycle and the one
    in which the trailer is on the stream, `lead` cycles after `word` is read. It leaves out those
    with `pause`, which is for waiting on the result stream.
    """

    def __init__(self, *, lead: int = 0) -> None:
        self.lead = lead
        super().__init__(
            {
                "start": In(1),
                "pause": In(1),
                "flag": In(1),
                "refused": In(1),
                "word": Out(WORD_BITS),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        cycles = Signal(TRAILER["cycles"], reset_less=True)
        paused = register(m, self.pause, "paused")
        header_and_trailer = 2
        count_up(
            m, cycles, 1, when=~paused, restart=self.start, first=header_and_trailer + self.lead
        )
        word = pack(m, TRAILER, cycles=cycles, flag=self.flag, refused=self.refused)
        m.d.comb += self.word.eq(word)
        return m
