"""The gateware's frame decoder and encoder, on arbitrary bytes."""

import pytest
from amaranth.hdl import Fragment
from amaranth.sim import Simulator
from hypothesis import given, settings
from hypothesis import strategies as st

from thresyn.devices.frames import Frame
from thresyn.devices.transports.uart import FrameDecoder, delimited
from thresyn.hdl.link.receiver import FrameReceiver
from thresyn.hdl.link.sender import FrameSender
from thresyn.model.link import Kind, frame
from thresyn.sim.faults import StrictPlatform

WORDS = st.lists(
    st.sampled_from([b"\0\0\0\0", b"\xff\0\1\0"]) | st.binary(min_size=4, max_size=4), max_size=5
)
LONG = st.integers(60, 66).map(lambda words: b"\x55" * 4 * words)
FRAMES = st.builds(
    Frame,
    st.sampled_from(Kind),
    st.sampled_from([0, 0x0101]),
    st.integers(0, 2**14 - 1),
    WORDS.map(b"".join) | LONG,
)


@st.composite
def damaged(draw):
    data = delimited(draw(FRAMES))
    place = draw(st.integers(0, len(data) - 1))
    return data[:place] + draw(st.binary(max_size=2)) + data[place + draw(st.integers(0, 4)) :]


def bodies(frames):
    return [frame(f.kind, f.nonce, f.sequence, f.payload)[:-4] for f in frames]


def simulate(design, *benches):
    simulator = Simulator(Fragment.get(design, StrictPlatform(checks_states=True)))
    simulator.add_clock(1e-6)
    simulator.add_testbench(benches[0])
    simulator.add_testbench(benches[1], background=True)
    simulator.run()


def receive(line, depth, stalled=False, single_port=True):
    receiver = FrameReceiver(depth=depth, single_port=single_port)
    words, reading = [], [not stalled]

    async def feed(ctx):
        for byte in line:
            ctx.set(receiver.byte, byte)
            ctx.set(receiver.strobe, 1)
            await ctx.tick()
            ctx.set(receiver.strobe, 0)
            await ctx.tick().repeat(11)
        reading[0] = True
        await ctx.tick().repeat(4 * min(depth, len(line)) + 20)

    async def drain(ctx):
        async for _, _, valid, ready, word in ctx.tick().sample(
            receiver.words.valid, receiver.words.ready, receiver.words.payload
        ):
            words.extend([word] * (valid & ready))
            ctx.set(receiver.words.ready, reading[0])

    simulate(receiver, feed, drain)
    found = [b""]
    for word in words:
        found[-1:] = [found[-1], b""] if word.end else [found[-1] + word.data.to_bytes(4, "little")]
    assert found.pop() == b""
    return found


@settings(max_examples=30)
@given(st.lists(FRAMES.map(delimited) | damaged() | st.binary(max_size=12), max_size=4))
def test_the_receiver_passes_exactly_the_frames_that_the_host_decoder_does(pieces):
    line = b"".join(pieces)
    assert receive(line, 1024) == bodies(FrameDecoder().feed(line))


@pytest.mark.parametrize(("single_port", "kept"), [(False, [0, 2]), (True, [0, 1, 2])])
def test_a_full_buffer_drops_whole_frames(single_port, kept):
    frames = [Frame(Kind.RUN, 1, k, bytes([k]) * size) for k, size in enumerate([20, 40, 8, 100])]
    line = b"".join(delimited(each) for each in frames)
    assert receive(line, 64, stalled=True, single_port=single_port) == bodies(
        frames[k] for k in kept
    )


@settings(max_examples=12)
@given(st.lists(FRAMES, min_size=1, max_size=3))
def test_the_sender_encodes_as_the_host_does(frames):
    sender, line = FrameSender(depth=512, single_port=True), bytearray()

    async def feed(ctx):
        ctx.set(sender.frame.valid, 1)
        for body in bodies(frames):
            for entry in [*({"data": byte} for byte in body), {"end": 1}]:
                ctx.set(sender.frame.payload, entry)
                await ctx.tick().until(sender.frame.ready)
        ctx.set(sender.frame.valid, 0)
        while line.count(0) < len(frames):
            await ctx.tick()

    async def drain(ctx):
        ctx.set(sender.bytes.ready, 1)
        async for _, _, valid, byte in ctx.tick().sample(sender.bytes.valid, sender.bytes.payload):
            line.extend([byte] * valid)

    simulate(sender, feed, drain)
    assert line == b"".join(delimited(each)[1:] for each in frames)
