"""Consistent Overhead Byte Stuffing (Cheshire and Baker), which frees zero to end a frame.

The cobs package needs a C compiler to install, which users may not have.
"""

LONGEST_RUN = 254


def encode(data: bytes) -> bytes:
    """Each run of bytes up to a zero becomes its length plus one, then the run itself."""
    blocks = []
    for run in data.split(b"\0"):
        for start in range(0, len(run) + 1, LONGEST_RUN):
            block = run[start : start + LONGEST_RUN]
            blocks += [bytes([len(block) + 1]), block]
    return b"".join(blocks)


def decode(encoded: bytes) -> bytes | None:
    """None unless the blocks end exactly where `encoded` does."""
    blocks, start = [], 0
    while start < len(encoded) and (code := encoded[start]):
        blocks.append(encoded[start + 1 : start + code])
        start += code
        if code <= LONGEST_RUN and start < len(encoded):
            blocks.append(b"\0")
    return b"".join(blocks) if start == len(encoded) else None
