"""A network that learns points in a plane by backpropagation, watched as it goes."""

from typing import Any

import numpy as np

import thresyn
from thresyn.common import progress
from thresyn.play.sites import Site, cost
from thresyn.reproduce.tables import TruthTable

EDGES = (-0.5, 1.5)
HIDDEN, RATE = 16, 1 / 4
PRESENTATIONS = np.minimum(8 * 1.2 ** np.arange(48), 1000)
"""Between frames. A boundary moves quickly at first, and then slowly."""
FRAMES = len(PRESENTATIONS)
SURE = 2
"""It ends once every point's sum is this far on the right side, an output of 0.12 or 0.88."""
_ALONG = np.linspace(*EDGES, 17)
PLACES = np.stack(np.meshgrid(_ALONG, _ALONG[::-1]), axis=-1).reshape(-1, 2)
"""Where each frame asks the network, row by row from the top left."""


class Boundary:
    def __init__(self, table: TruthTable, site: Site) -> None:
        self.table, self.site, self._frames = table, site, list[dict[str, Any]]()
        self._passes = 0
        with progress.task("Loading scikit-learn"):
            self._network = thresyn.BackpropClassifier(
                HIDDEN, activation="sigmoid", learning_rate=RATE, **site.device
            )

    def frame(self, number: int) -> dict[str, Any]:
        while len(self._frames) <= number:
            self._frames.append(self._next())
        return self._frames[number]

    def _next(self) -> dict[str, Any]:
        points, classes = np.array(self.table.inputs, float), np.array(self.table.outputs)
        passes = max(1, round(PRESENTATIONS[len(self._frames)] / len(points)))
        self._network.partial_fit(np.tile(points, (passes, 1)), np.tile(classes, passes))
        self._passes += passes
        sums = self._network.decision_function(np.vstack([points, PLACES]))
        margins = (2 * classes - 1) * sums[: len(points)]
        return {
            "field": sums[len(points) :].round(3).tolist(),
            "wrong": (margins < 0).tolist(),
            "passes": self._passes,
            "shape": f"2-{HIDDEN}-1",
            "last": bool(margins.min() > SURE) or len(self._frames) == FRAMES - 1,
            "cost": cost(self.site, self._network.cycles_),
        }
