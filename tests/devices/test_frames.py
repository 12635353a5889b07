from hypothesis import given
from hypothesis import strategies as st

from thresyn.common import cobs
from thresyn.devices.frames import Frame
from thresyn.devices.transports.uart import FrameDecoder, delimited
from thresyn.model.link import Kind, encoded_size

RUNS = st.lists(st.sampled_from([0, 1, 253, 254, 255, 508]), max_size=3)
PAYLOADS = st.binary(max_size=40) | RUNS.map(lambda runs: b"\0".join(b"\7" * n for n in runs))
FRAMES = st.builds(
    Frame,
    st.sampled_from(Kind),
    st.integers(0, 2**16 - 1),
    st.integers(0, 2**14 - 1),
    PAYLOADS.map(lambda data: data + bytes(-len(data) % 4)),
)


def test_cobs_by_example():
    assert cobs.encode(b"") == b"\1"
    assert cobs.encode(b"\x11\x22\0\x33") == b"\3\x11\x22\2\x33"
    assert cobs.encode(b"\7" * 255) == b"\xff" + b"\7" * 254 + b"\2\7"
    assert cobs.decode(b"\xff" + b"\7" * 254) == b"\7" * 254
    assert cobs.decode(b"\5\1") is None


@given(PAYLOADS)
def test_cobs_round_trips_without_zeros(data):
    assert 0 not in cobs.encode(data)
    assert cobs.decode(cobs.encode(data)) == data


@given(st.lists(st.tuples(st.binary(max_size=20), FRAMES), max_size=4), st.integers(1, 50))
def test_frames_survive_junk_between_them_and_any_chunking(pairs, chunk):
    line, decoder = b"".join(junk + delimited(frame) for junk, frame in pairs), FrameDecoder()
    found = [f for k in range(0, len(line), chunk) for f in decoder.feed(line[k : k + chunk])]
    assert found == [frame for _, frame in pairs]
    assert all(len(delimited(frame)) - 1 <= encoded_size(len(frame.payload)) for frame in found)


@given(FRAMES, st.data())
def test_a_damaged_frame_is_never_a_different_frame(frame, data):
    line = delimited(frame)
    place, removed = data.draw(st.integers(0, len(line))), data.draw(st.integers(0, 3))
    line = line[:place] + data.draw(st.binary(max_size=3)) + line[place + removed :]
    assert FrameDecoder().feed(line + b"\0") in ([], [frame])
