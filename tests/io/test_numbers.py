import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.dtypes import StringDType

from thresyn.io.numbers import is_number, plain_values, readings

CELLS = st.text("0123456789.,+-e_ ", max_size=5).map(str.strip) | st.sampled_from(
    ["NA", "inf", "yes", "\N{MINUS SIGN}1", "1,234,567", "1.234,5"]
)


@given(st.lists(CELLS, min_size=1, max_size=3), st.sampled_from(".,"))
def test_a_column_read_at_once_is_what_its_cells_are_one_by_one(cells, mark):
    one_by_one = [readings(cell)[".,".index(mark)] for cell in cells]
    at_once = plain_values(np.array(cells, StringDType()), mark)
    assert at_once is None or np.array_equal(at_once, one_by_one, equal_nan=True)
    for cell in cells:
        assert is_number(cell) != all(map(math.isnan, readings(cell)))


@pytest.mark.parametrize("mark", ".,")
def test_gaps_do_not_keep_a_column_from_being_read_at_once(mark):
    cells = np.array([f"-1{mark}5", "", "NA", "-", "2e3"], StringDType())
    expected = [-1.5, np.nan, np.nan, np.nan, 2000]
    assert np.array_equal(plain_values(cells, mark), expected, equal_nan=True)
