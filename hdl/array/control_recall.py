"""The control block for recall with binary states."""

from amaranth.hdl import Mux, Signal, Value

from thresyn.hdl.array.binary import BinaryMachine
from thresyn.hdl.array.lanes import LOOK_LATENCY
from thresyn.hdl.lib.pipeline import delayed, register
from thresyn.model.array.commands import ORDERS, RECALL


def add_states(machine: BinaryMachine) -> None:
    m, steps, flipper = machine.m, machine.steps, machine.flipper
    order = machine.arguments(RECALL).order
    one_by_one, first_round, cursor = Signal(), Signal(), flipper.neuron

    with steps.state("RECALL"):
        m.d.sync += [
            machine.taken.eq(0),
            machine.refused.eq(order >= len(ORDERS)),
            one_by_one.eq(order == ORDERS.index("sequential")),
            first_round.eq(1),
            cursor.eq(0),
        ]
        with m.If(machine.move_to_probe()):
            steps.goto("SETTLED?")
    with steps.state("SETTLED?"), m.If(machine.judge()):
        m.d.sync += machine.flag.eq(~machine.lanes.any_marked)
        with m.If(~machine.lanes.any_marked | machine.spent):
            machine.goto_send_states()
        with m.Elif(one_by_one):
            steps.goto("VISIT")
        with m.Else():
            steps.goto("ROUND")

    _rounds(machine, one_by_one, first_round)

    # The cursor runs ahead of the marks that come back, and returns to the first that is set.
    lanes, following = machine.lanes, Mux(cursor == machine.last, 0, cursor + 1)
    bank = lanes.seen_column[: (machine.config.columns - 1).bit_length()]
    seen = delayed(m, machine.visiting, LOOK_LATENCY, "seen")[-1]
    with steps.state("VISIT"):
        m.d.comb += machine.visiting.eq(1)
        m.d.sync += cursor.eq(following)
        with m.If(seen & lanes.seen_marked.bit_select(bank, 1)):
            m.d.sync += cursor.eq(lanes.seen_column)
            steps.goto("FLIP")
    with steps.state("FLIP"), m.If(machine.run(flipper.flip_one, flipper.done)):
        m.d.sync += cursor.eq(following)
        machine.count_step()
        steps.goto("SETTLED?")


def _rounds(machine: BinaryMachine, one_by_one: Value, first_round: Value) -> None:
    """Unstable neurons are counted as they are flipped, which needs no adder tree. In the rare
    round whose count turns out not to have fallen, they are flipped back.
    """
    m, steps, flipper, beat = machine.m, machine.steps, machine.flipper, machine.flipper.beat
    synchronous = machine.arguments(RECALL).order == ORDERS.index("synchronous")
    flips, before = (
        Signal(range(machine.config.max_size + 1), name=n) for n in ("flips", "before")
    )
    fell = register(m, flips < before, "fell")

    with steps.state("ROUND"):
        with m.If(beat.valid & beat.ready):
            m.d.sync += flips.eq(flips + sum(bank.active for bank in beat.payload.banks))
        with m.If(machine.run(flipper.flip_marked, flipper.done)):
            with m.If(first_round | synchronous):
                m.d.sync += [first_round.eq(0), before.eq(flips), flips.eq(0)]
                machine.count_step()
                steps.goto("SETTLED?")
            with m.Else():
                steps.goto("FELL?")
    with steps.state("FELL?"):
        m.d.sync += [before.eq(flips), flips.eq(0)]
        with m.If(fell):
            machine.count_step()
            steps.goto("SETTLED?")
        with m.Else():
            steps.goto("UNDO")
    with steps.state("UNDO"), m.If(machine.run(flipper.flip_marked, flipper.done)):
        m.d.sync += one_by_one.eq(1)
        steps.goto("VISIT")
