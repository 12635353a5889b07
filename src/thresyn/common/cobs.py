"""Consistent Overhead Byte Stuffing (Cheshire and Baker), which frees zero to end a frame.

The cobs package needs a C compiler to install, which users may not have.
"""

LONGEST_RUN = 254
CODES = [bytes([length + 1]) for length in range(LONGEST_RUN + 1)]


def encode(data: bytes) -> bytes:
    """Each run of bytes up to a zero becomes its length plus one, then the run itself."""
    runs = data.split(b"\0")
    if len(data) >= LONGEST_RUN and max(map(len, runs)) >= LONGEST_RUN:
        runs = [
            run[k : k + LONGEST_RUN] for run in runs for k in range(0, len(run) + 1, LONGEST_RUN)
        ]
    return b"".join([CODES[len(run)] + run for run in runs])


def decode(encoded: bytes) -> bytes | None:
    """None unless the blocks end exactly where `encoded` does."""
    data, place, end = bytearray(encoded), 0, len(encoded)
    while place < end and (code := data[place]):
        data[place] = 0
        place += code
        if (
            code > LONGEST_RUN and place < end
        ):  # No zero follows, so the rest is as a frame of its own.
            rest = decode(encoded[place:])
            return None if rest is None else bytes(data[1:place]) + rest
    return bytes(data[1:]) if place == end else None
