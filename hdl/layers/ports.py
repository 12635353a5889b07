"""What joins the control blocks to the datapath, as the control blocks see it."""

from amaranth.hdl import signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.neurons import response_layout
from thresyn.hdl.layers.rows import size_shape
from thresyn.model.layers.commands import LOSSES
from thresyn.model.layers.config import LayersConfig


def network_layout(config: LayersConfig) -> data.StructLayout:
    """The shape in use. `sizes` has the number of inputs, then of neurons in each layer."""
    sizes = data.ArrayLayout(size_shape(config), config.layers + 1)
    layers = range(config.layers + 1)
    return data.StructLayout({"sizes": sizes, "layers": layers, "synapse": 1, "activation": 1})


def transfer_port(config: LayersConfig) -> wiring.Signature:
    """Moves a row of weights by way of the lanes' transfer registers, which form a chain."""
    return wiring.Signature(
        {
            "address": Out(range(config.weight_rows)),
            "fetch": Out(1),
            "store": Out(1),
            "shift": Out(1),
            "shift_in": Out(signed(config.weight_bits)),
            "shift_out": In(signed(config.weight_bits)),
            "busy": In(1),  # A fetch, store, shift or update is still in the pipeline.
        }
    )


def run_port(config: LayersConfig) -> wiring.Signature:
    """Chooses a sample's `slot`, and runs it through the network. Two blocks `share` this.

    If there is `another`, it starts with `done`, and its slot is due in the next cycle.
    """
    slot = range(config.samples + 1)
    return wiring.Signature({"slot": Out(slot), "start": Out(1), "another": Out(1), "done": In(1)})


def sample_port(config: LayersConfig) -> wiring.Signature:
    """Writes the sample in the chosen slot, and reads the sums that the last run gave."""
    return wiring.Signature(
        {
            "write_targets": Out(1),
            "targets": Out(config.target_bits),
            "start": Out(1),
            "valid": Out(1),
            "value": Out(signed(config.value_bits)),
            "output": Out(range(config.neurons)),
            "sum": In(signed(config.output_bits)),  # Follows `output` by `read_latency`.
        }
    )


def learning_port(config: LayersConfig) -> wiring.Signature:
    """Says whether and how a run learns, and gives back what there is to count."""
    return wiring.Signature(
        {
            "learn": Out(1),
            "loss": Out(range(len(LOSSES))),
            "rate": Out(config.delta_bits - 1),
            "response": In(response_layout(config)),
            "saturated": In(range(config.lanes + 1)),
        }
    )
