"""What follows from the array's parameters."""

import pytest

from thresyn.common.errors import InputError
from thresyn.model.array.config import MAX_NEURONS, ArrayConfig, spacing_for


@pytest.mark.parametrize("bits", range(2, 17))
def test_the_spacing_never_falls_as_the_size_grows(bits):
    spacings = [spacing_for(size, bits) for size in range(2, MAX_NEURONS + 1)]
    assert spacings == sorted(spacings)
    assert set(spacings) <= {1, 2, 4, 8, 16, 32, 64}
    assert bits < 8 or spacings[-1] == 1


def test_a_temperature_build_has_room_for_noise_above_every_sum():
    config = ArrayConfig(neurons=256, temperature=True)
    assert config.max_margin > config.max_sum
    with pytest.raises(InputError, match="no temperature"):
        config.changed(prototypes_only=1)


def test_only_prototypes_can_be_graded_on_a_single_port():
    assert ArrayConfig(neurons=8, prototypes_only=True, single_port=True).graded
    with pytest.raises(InputError, match="single_port=false"):
        ArrayConfig(neurons=8, graded=True, single_port=True)
