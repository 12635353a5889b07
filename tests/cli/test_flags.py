import pytest

from thresyn.cli.flags import with_flags
from thresyn.common.errors import option


@pytest.mark.parametrize(
    ("named", "flag"),
    [
        (option("size", "8x8"), "--size 8x8"),
        (option("label"), "--label"),
        (option("drop_bad_rows", True), "--drop-bad-rows"),
        (option("header", False), "--no-header"),
        (option("single_port", False), "--set single_port=false"),
        (option("threshold_bits", 4), "--threshold-bits 4"),
    ],
)
def test_a_parameter_is_printed_as_its_flag(named, flag):
    assert "--" not in named
    assert with_flags(f"Pass {named}.", own={"threshold_bits"}) == f"Pass {flag}."
