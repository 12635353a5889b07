"""The arithmetic that all lanes share. Each function returns its result and its latency."""

from amaranth.hdl import Module, Mux, Value

from thresyn.hdl.lib.pipeline import delayed, register


def scale(m: Module, value: Value, factor: Value, shift: int) -> tuple[Value, Value, int]:
    """The sign and the magnitude of value * factor / 2**shift, rounded to nearest."""
    magnitude = register(m, abs(value)[: len(value) - 1], "magnitude")
    # Registers on both sides of the multiplier, which may sit far from its logic.
    product = delayed(m, magnitude * register(m, factor, "factor"), 2, "product")[-1]
    rounded = register(m, (product[shift - 1 :] + 1)[1:], "rounded")
    return delayed(m, value < 0, 4, "negative")[-1], rounded, 4


def signed_by(m: Module, negative: Value, magnitude: Value) -> tuple[Value, int]:
    return register(m, Mux(negative, -magnitude, magnitude), "signed"), 1


def hebb_change(
    m: Module, own: Value, level: Value, literal: Value, rate: Value
) -> tuple[Value, int]:
    """Equation (2)'s change to the weight between neurons at the levels `own` and `level`."""
    bits = len(level)
    apart = register(m, abs(register(m, own - level, "difference")), "apart")
    opposed = register(m, abs(register(m, own + level, "total")), "opposed")
    alike = Mux(literal, 2 ** (bits - 1) - 1 - apart, (opposed - apart) >> 1)
    negative, magnitude, scaling = scale(
        m, register(m, alike[:bits].as_signed(), "alike"), rate, bits
    )
    change, signing = signed_by(m, negative, magnitude[: bits - 1])
    return change, 3 + scaling + signing
