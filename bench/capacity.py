"""How many patterns a memory recalls, in the model and in the RTL."""

import numpy as np
from sklearn.datasets import load_digits
from workloads import Table

from thresyn import Memory

CASES = ("random", 100, 44, 10), ("random", 100, 46, 10), ("digits", 64, 15, 6)
"""The patterns, their size and number, and the flipped bits."""


def capacity(seed: int) -> Table:
    """Means over 20 draws. The RTL must give the same thresholds and states as the model."""
    digits, table = load_digits().data > 7, [["Patterns", "Flipped bits", "Recalled exactly"]]
    for what, size, held, flips in CASES:
        shares, rng = [], np.random.default_rng(seed)
        while len(shares) < 20:
            drawn = (
                rng.random((held, size)) < 0.5
                if what == "random"
                else rng.choice(digits, held, replace=False)
            )
            if np.isin((drawn[:, None] != drawn).sum(axis=2), (1, size - 1)).any():
                continue
            model, rtl = Memory(size), Memory(size, on="sim")
            tallies = []
            for memory in (model, rtl):
                memory.store(drawn)
                tallies.append(memory.trials(flips, 10, seed=seed + len(shares)).recalled)
            if (tallies[0] != tallies[1]).any() or (model.thresholds != rtl.thresholds).any():
                raise SystemExit("The RTL differs from the model.")
            shares.append(tallies[0].mean() / 10)
        table.append([f"{held} {what}, N={size}", str(flips), f"{np.mean(shares):.1%}"])
    return table
