"""Keeps from LiteEth's protocols the frames that they would take wrongly.

By themselves they act on a frame before its check sequence has come, and whoever it is for. They
read a fragment as a whole packet, and a runt as the start of the next frame. A ping that is longer
than its header says blocks them for good, and while they wait for anything, words are lost.
"""

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.link.ethernet.cores import ETHERNET_WORD
from thresyn.hdl.link.ethernet.packets import PacketQueue
from thresyn.model.ethernet import SCREEN_WORDS, EthernetConfig

HEADER, SHORTEST, LONGEST = 14, 60, 1514
"""Bytes of a frame, without its check sequence."""
TYPE_AT, IP_LENGTH_AT, FRAGMENT_AT, ARP_TARGET_AT = 12, 16, 20, 38
IPV4, ARP, BROADCAST = b"\x08\x00", b"\x08\x06", b"\xff" * 6
FRAGMENT_BITS = b"\x3f\xff"
"""The offset, and the flag for more fragments."""


class Screen(wiring.Component):
    """Passes only intact frames for this board: ARP, and whole IPv4 packets of their stated length.

    It is always ready, and drops a frame that finds no room.
    """

    def __init__(self, ethernet: EthernetConfig) -> None:
        self.ethernet = ethernet
        frames = stream.Signature(ETHERNET_WORD)
        super().__init__({"received": In(frames), "damaged": In(1), "passed": Out(frames)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.queue = queue = PacketQueue(ETHERNET_WORD, SCREEN_WORDS)
        wiring.connect(m, queue.entries, wiring.flipped(self.passed))
        word, valid = self.received.payload, self.received.valid
        place = Signal(range(LONGEST // 4 + 2))

        def has(at: int, wanted: bytes, mask: bytes = BROADCAST) -> Value:
            """Whether the frame has those bytes there, once they have gone by."""
            found = Signal(len(wanted) // 2)
            for pair, flag in enumerate(found):
                index, half = divmod(at // 2 + pair, 2)
                value, bits = (int.from_bytes(x[2 * pair :][:2], "little") for x in (wanted, mask))
                with m.If(valid & (place == index)):
                    m.d.sync += flag.eq(word.data.word_select(half, 16) & bits == value)
            return found.all()

        stated = Signal(17)
        with m.If(valid):
            m.d.sync += place.eq(Mux(queue.last, 0, place + (place <= LONGEST // 4)))
            with m.If(place == IP_LENGTH_AT // 4):
                m.d.sync += stated.eq(HEADER + Cat(word.data[8:16], word.data[:8]))
        length = Cat(word.last_byte[1] | word.last_byte[3], word.last_byte[2:].any(), place) + 1
        as_stated = (length == stated) | (length == SHORTEST) & (stated < SHORTEST)

        ours = has(0, self.ethernet.mac)
        packet = ours & has(TYPE_AT, IPV4) & has(FRAGMENT_AT, bytes(2), FRAGMENT_BITS) & as_stated
        arp = has(TYPE_AT, ARP) & has(ARP_TARGET_AT, self.ethernet.ip.packed)
        wanted = packet | arp & (ours | has(0, BROADCAST))
        m.d.comb += [
            self.received.ready.eq(1),
            queue.entry.eq(word),
            queue.write.eq(valid),
            queue.last.eq(word.last_byte.any()),
            queue.good.eq(wanted & ~self.damaged & (length >= SHORTEST) & (length <= LONGEST)),
        ]
        return m
