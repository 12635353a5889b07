"""The link's endpoint behind a transport that is not the UART: bare datagrams."""

import struct

from amaranth.hdl import Fragment
from amaranth.sim import Simulator

from thresyn.hdl.link.endpoint import Endpoint
from thresyn.model.layers import commands as c
from thresyn.model.layers.config import LayersConfig
from thresyn.model.link import Kind, frame
from thresyn.sim.faults import StrictPlatform


def datagram(kind, nonce, sequence, *words):
    return frame(kind, nonce, sequence, struct.pack(f"<{len(words)}I", *words))[:-4]


def replies_to(requests):
    endpoint = Endpoint(LayersConfig(inputs=3, neurons=1, layers=1, lanes=2), b"identity")
    request, reply, replies = endpoint.frames.request, endpoint.frames.reply, [b""]

    async def send(ctx):
        ctx.set(request.valid, 1)
        for each in requests:
            words = [{"data": word} for (word,) in struct.iter_unpack("<I", each)]
            for entry in [*words, {"end": 1}]:
                ctx.set(request.payload, entry)
                await ctx.tick().until(request.ready)
        ctx.set(request.valid, 0)

    async def receive(ctx):
        ctx.set(reply.ready, 1)
        while len(replies) <= len(requests):
            (entry,) = await ctx.tick().sample(reply.payload).until(reply.valid)
            replies[-1:] = [replies[-1], b""] if entry.end else [replies[-1] + bytes([entry.data])]

    simulator = Simulator(Fragment.get(endpoint, StrictPlatform(checks_states=True)))
    simulator.add_clock(1)
    simulator.add_testbench(send)
    simulator.add_testbench(receive)
    simulator.run_until(1000)
    return replies[:-1]


def test_datagrams_are_greeted_run_and_never_run_twice():
    def resize(sequence, size, nonce=7):
        return datagram(Kind.RUN, nonce, sequence, c.WRITE_SIZE.opcode | size << 8)

    read = datagram(Kind.RUN, 7, 2, c.READ_SIZE.opcode)
    hello, first, again, stranger, size = replies_to(
        [datagram(Kind.HELLO, 7, 0), resize(1, 3), resize(1, 2), resize(2, 1, nonce=8), read]
    )
    assert hello == datagram(Kind.HELLO, 7, 0) + b"identity"
    assert first == again
    assert stranger == datagram(Kind.UNCONNECTED, 8, 2)
    assert size[:8] == datagram(Kind.RUN, 7, 2, 3)
