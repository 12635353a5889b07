"""Choosing the layer engine that a network runs on when no board decides it."""

from collections.abc import Sequence
from itertools import pairwise

from thresyn.common.errors import require_int
from thresyn.model.layers import config as limits
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.formats import DEFAULT_FORMATS, Formats


def config_for(sizes: Sequence[int], formats: Formats = DEFAULT_FORMATS) -> LayersConfig:
    """A build with room for `sizes`. They are rounded up, so that jobs share compiled RTL."""

    def rounded_up(size: int, least: int) -> int:
        return max(least, 1 << (size - 1).bit_length())

    require_int("The number of features", sizes[0], 1, limits.MAX_INPUTS)
    require_int("The number of classes", sizes[-1], 1, limits.MAX_NEURONS)
    weights = sum((1 + inputs) * neurons for inputs, neurons in pairwise(sizes))
    return LayersConfig(
        inputs=rounded_up(sizes[0], 64),
        neurons=rounded_up(max(sizes[1:]), 32),
        layers=max(3, len(sizes) - 1),
        lanes=min(rounded_up(2 * weights // limits.MAX_ROWS + 1, 8), limits.MAX_LANES),
        sample_rows=2048,
        **formats.as_fields(),  # type: ignore[arg-type]
    )
