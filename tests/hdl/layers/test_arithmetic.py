from itertools import product

from amaranth.sim import Simulator

from thresyn.hdl.layers.arithmetic import ThresholdSynapse
from thresyn.model.layers.formats import Format, Formats


def test_the_threshold_synapse_is_exact_for_every_weight_and_value():
    formats = Formats(weight=Format(7, 4), value=Format(4, 2), delta=Format(8, 6), table_bits=5)
    synapse, terms = ThresholdSynapse(formats), {}

    async def bench(context):
        for weight, value in product(range(-63, 64), range(-7, 8)):
            context.set(synapse.weight, weight)
            context.set(synapse.value, value)
            await context.tick()
            terms[weight, 4 * value] = context.get(synapse.term)

    simulator = Simulator(synapse)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    assert len(terms) == 127 * 15
    assert terms == {(w, v): (abs(v + w) - abs(v - w)) // 2 for w, v in terms}
