import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from thresyn.estimators.scaling import Scaling
from thresyn.export.whole_numbers import FINE_BITS, HIGHEST, LOWEST, SHIFT, Feature, Target
from thresyn.model.layers.formats import Format


def along(line, max_code, measurement):
    """As the header does it, with its 64 bits."""
    if not line.low <= measurement <= line.high:
        return -max_code if measurement < line.low else max_code
    height = ((measurement - line.low) * line.gain >> FINE_BITS) + line.offset
    assert 0 <= height < 2**64
    return line.exceptions.get(measurement, (height >> SHIFT) - max_code)


@given(
    centre=st.floats(-1e10, 1e10) | st.integers(-300, 300).map(lambda n: n / 2),
    spread=st.floats(1e-12, 1e12) | st.sampled_from([0.1, 6.4, 64.0, 640.0, np.inf]),
    decimals=st.integers(0, 9),
    value=st.sampled_from([Format(8, 5), Format(3, 1), Format(10, 8)]),
)
@example(centre=0.0, spread=6.4, decimals=1, value=Format(8, 5))  # Every other one is a tie.
@example(centre=0.3, spread=1e9, decimals=0, value=Format(16, 14))  # The most codes.
@example(centre=-1e12, spread=4e12, decimals=9, value=Format(3, 1))  # One step, and no slope.
def test_whole_numbers_get_the_codes_that_python_gives_their_values(
    centre, spread, decimals, value
):
    feature = Feature(
        centre=centre, spread=spread, scale=value.one, max_code=value.max_code, decimals=decimals
    )
    line, scaling = feature.line(), Scaling(np.array([centre]), np.array([spread]))
    assert len(line.exceptions) <= 2 * value.max_code
    ties = scaling.undo((np.arange(-value.max_code - 1, value.max_code + 1) + 0.5) / value.one)
    near = np.append(ties * 10**decimals, [LOWEST, HIGHEST]).clip(LOWEST, HIGHEST).astype(np.int64)
    tried = np.unique((near[:, None] + np.arange(-2, 3)).clip(LOWEST, HIGHEST))
    expected = value.encode(scaling.apply(tried / 10**decimals))
    assert [along(line, value.max_code, each) for each in tried.tolist()] == expected.tolist()


@pytest.mark.parametrize("decimals", [0, 3])
@pytest.mark.parametrize(("centre", "step"), [(152.1, 0.075), (-1e6, 1e-9), (0.0, 900.0)])
def test_a_prediction_is_within_one_of_its_value(centre, step, decimals):
    target = Target.of(centre, step, decimals)
    for total in (-2000, -1, 0, 1, 777):
        whole = target.whole + (total * target.gain + target.fraction >> target.shift)
        assert abs(whole - (centre + step * total) * 10**decimals) < 1
