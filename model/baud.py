"""The UART's rates: the one that it opens at, and the ladder of faster ones."""

from dataclasses import dataclass

OPENING_BAUD = 115_200
"""Every bridge takes this."""
RATES = (
    OPENING_BAUD,
    230_400,
    460_800,
    921_600,
    2_000_000,
    3_000_000,
    6_000_000,
    8_000_000,
    12_000_000,
)
"""The identity names one by its place here. Each is twice the first or more, so a zero at the first
is a break at the others. FTDI's bridges divide 3 or 12 MHz by 1, 1.5, or 2 and up in eighths."""
MAX_BAUD_ERROR = 0.015
LEAST_DIVISOR = 3.5

RUNG_BITS = 3
RUNGS = (1, 2, 3, 5, 6, 7)
"""A frame of 4 + rung bytes, CRC included, moves a board to that rung. Other frames are whole
words. A break moves it to rung 0, where it opens."""


def divisor_for(clock_hz: int, baud: int) -> float | None:
    """Cycles a bit: whole if that is near enough, or else with a half, if that is."""
    exact = clock_hz / baud
    for divisor in (round(exact), round(2 * exact) / 2):
        if divisor >= LEAST_DIVISOR and abs(exact / divisor - 1) <= MAX_BAUD_ERROR:
            return divisor
    return None


def ladder(clock_hz: int, top_baud: int) -> dict[int, int]:
    """The rate at each rung above 0: the fastest, up to `top_baud`, that the clock makes."""
    made = [baud for baud in RATES[1:] if baud <= top_baud and divisor_for(clock_hz, baud)]
    return dict(zip(RUNGS, made[-len(RUNGS) :], strict=False))


@dataclass(frozen=True, kw_only=True)
class UartConfig:
    baud: int
    """The rate that it opens at."""
    divisor: float
    """Cycles a bit, at that rate."""
    top_baud: int | None = None
    """The top of its ladder. With None, it stays at `baud`."""

    @property
    def fastest(self) -> int:
        return self.top_baud or self.baud

    def divisors(self, clock_hz: int) -> dict[int, float]:
        """Cycles a bit at each rung."""
        faster = ladder(clock_hz, self.top_baud or 0)
        made = {rung: divisor_for(clock_hz, baud) or 0 for rung, baud in faster.items()}
        return {0: self.divisor, **made}
