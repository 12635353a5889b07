"""Each claim is given data that bears it out, and data that does not."""

from dataclasses import replace

import numpy as np
import pytest

from thresyn.reproduce.paper.claims import claims_about
from thresyn.reproduce.paper.measurements import Curve, Measurements
from thresyn.reproduce.paper.plan import Plan
from thresyn.reproduce.paper.probing import Census

PLAN = Plan(100, 8, "rounds", None)


def twice(row):
    return np.array([row, row])


def curve(*learned):
    return Curve([4, 10, 50], twice(learned))


def curves(small=(4, 4, 0), middle=(4, 8, 0), large=(4, 16, 0)):
    return {"curves": {50: curve(*small), 100: curve(*middle), 200: curve(*large)}}


def censuses(light=(30,) * 5, full=(40, 20, *(0,) * 8)):
    return {
        "censuses": {
            len(counts): [Census(np.array(counts), np.array([20]), 180 - sum(counts), 0)] * 2
            for counts in (light, full)
        }
    }


def basins(furthest=tuple(45 - 2 * load for load in PLAN.basin_loads), top=1.0):
    ramps = [0.5 + (half - np.array(PLAN.distances)) / 10 for half in furthest]
    return {"basins": twice(np.clip(ramps, 0, top))}


AS_CLAIMED = Measurements(
    plan=PLAN,
    builds=[],
    left_out=[],
    hopfield=curve(4, 8, 0),
    relaxed=curve(4, 8, 0),
    inverses=twice([9, 9]),
    wrong_at_peak=twice([0, 1, 2, 9]),
    wrong_in_overload=twice([1, 30]),
    **curves(),
    **censuses(),
    **basins(),
)
AGAINST = {
    "few": curves(middle=(3, 8, 0)),
    "peak": curves(middle=(4, 8, 7)),
    "form": curves(large=(4, 10, 16)),
    "inverses": {"inverses": twice([9, 0])},
    "small_errors": {"wrong_at_peak": twice([0, 1, 3, 9])},
    "large_errors": {"wrong_in_overload": twice([1, 2])},
    "linear_capacity": curves(large=(4, 9, 0)),
    "proportional": curves(small=(4, 7, 0), large=(4, 10, 0)),
    "eight_percent": curves(middle=(4, 5, 0)),
    "hopfield": {"hopfield": curve(4, 10, 0)},
    "relaxation": {"relaxed": curve(4, 6, 0)},
    "mostly_learned": censuses(light=(10,) * 5),
    "mostly_extraneous": censuses(full=(100, 20, *(0,) * 8)),
    "unequal_basins": censuses(full=(9, 8, 7, 7, 6, 6, 5, 5, 4, 3)),
    "always_found": basins(top=0.95),
    "falls_with_distance": basins([50] * 7),
    "shrinking_basins": basins([40, 30, 35, 25, 20, 15, 10]),
    "linear_basins": basins([45, 44, 43, 42, 41, 30, 5]),
}


def verdicts(data):
    return {claim.name: claim.holds for claim in claims_about(data)}


def test_all_hold_on_data_as_the_paper_describes_it():
    assert verdicts(AS_CLAIMED) == dict.fromkeys(AGAINST, True)


@pytest.mark.parametrize("name", AGAINST)
def test_each_fails_on_data_against_it(name):
    assert not verdicts(replace(AS_CLAIMED, **AGAINST[name]))[name]
