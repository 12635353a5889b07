"""The nine weight updates in section 5.6 of "A First Course in Fuzzy and Neural Control".

The book's deltas are taken as given, and go through the engine's own scaler and update unit. Those
run under Amaranth's simulator, since the wide format is wider than a whole engine can be built.
"""

from dataclasses import dataclass
from decimal import Decimal

from amaranth.hdl import Module, Signal, signed
from amaranth.sim import Simulator, SimulatorContext

from thresyn.hdl.layers.arithmetic import Scaler, WeightUpdate
from thresyn.model.layers.formats import Format, Formats

WIDE_FORMATS = Formats(weight=Format(44, 40), value=Format(24, 20), delta=Format(44, 40))

RATE = 0.1
X, H = (1, 1, 3), (1, 0.9997, 0.9526)
DELTA_H1, DELTA_H2, DELTA_Y = -5.098e-6, 8.056e-4, -0.0170
U12 = -1


@dataclass(frozen=True)
class BookUpdate:
    weight: str
    delta: float
    input: float
    printed: str

    def matches(self, change: float) -> bool:
        """Whether `change` rounds to the printed digits."""
        return Decimal(change).quantize(Decimal(self.printed)) == Decimal(self.printed)


UPDATES = tuple(
    BookUpdate(f"{neuron}{index}", delta, value, printed)
    for neuron, delta, values, row in (
        ("w1", DELTA_H1, X, ("5.098e-7", "5.098e-7", "1.5294e-6")),
        ("w2", DELTA_H2, X, ("-8.056e-5", "-8.056e-5", "-2.417e-4")),
        ("u1", DELTA_Y, H, ("0.0017", "0.0017", "0.0016")),
    )
    for index, (value, printed) in enumerate(zip(values, row, strict=True))
)


def delta_h2(slope_from: float) -> float:
    """h (1 - h2) delta_y u12. The formula has h2 for h, and the book seems to have used h1."""
    return slope_from * (1 - H[2]) * DELTA_Y * U12


def changes(formats: Formats) -> list[float]:
    """What the gateware adds to each of the nine weights: -rate * delta * input."""
    m = Module()
    m.submodules.scaler = scaler = Scaler(formats.delta)
    m.submodules.update = update = WeightUpdate(formats)
    value = Signal(signed(formats.value.bits))
    m.d.comb += update.product.eq(scaler.scaled * value)
    found = []

    async def bench(context: SimulatorContext) -> None:
        context.set(scaler.factor, int(formats.delta.encode(-RATE)))
        for book in UPDATES:
            context.set(scaler.number, int(formats.delta.encode(book.delta)))
            context.set(value, int(formats.value.encode(book.input)))
            await context.tick().repeat(Scaler.LATENCY)
            found.append(context.get(update.updated) / formats.weight.one)

    simulator = Simulator(m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return found
