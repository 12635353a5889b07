"""The builds of the layer engine, by board and then by name. Each board's first is its default."""

from thresyn.boards.spec import Preset
from thresyn.model.layers.config import LayersConfig

# Six lanes leave a multiplier for the deltas, and make a row of values as wide as three SPRAMs.
_UP5K = LayersConfig(
    inputs=255,
    neurons=63,
    outputs=16,
    layers=3,
    lanes=6,
    weight_rows=512,
    sample_rows=16384,
    samples=1023,
    single_port=True,
)
# Each of the four SPRAMs is a lane. That leaves block RAM for only three samples of 784 inputs.
_UP5K_LARGE = LayersConfig(
    inputs=1023,
    neurons=64,
    outputs=16,
    layers=3,
    lanes=4,
    weight_rows=16384,
    sample_rows=1024,
    samples=255,
    single_port_weights=True,
)
# With 65 lanes, a neuron's bias and 64 inputs take one cycle.
_85F = LayersConfig(
    inputs=1024,
    neurons=128,
    outputs=32,
    layers=4,
    lanes=65,
    weight_rows=1024,
    sample_rows=2048,
    read_latency=2,
    broadcast_latency=1,
    multiplier_registers=1,
)

LAYER_PRESETS: dict[str, dict[str, Preset]] = {
    "icebreaker": {
        "layers": Preset(config=_UP5K, clock_mhz=27),
        "large-layers": Preset(config=_UP5K_LARGE, clock_mhz=27),
    },
    "ulx3s-85f": {"layers": Preset(config=_85F, clock_mhz=84)},
}
