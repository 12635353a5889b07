"""What the perceptron's half of the page can ask for. A point is [x1, x2, class]."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from thresyn.common.errors import InputError, require_int
from thresyn.play.boundary import EDGES, FRAMES, Boundary
from thresyn.play.sites import Site, Sites, cost
from thresyn.reproduce.perceptron import EXAMPLE, MAX_PASSES, teach
from thresyn.reproduce.tables import GATES, TruthTable

MAX_POINTS = 120
GRID = 32
"""Points lie on multiples of 1/32, which the engine's inputs hold exactly."""
PRESENTATIONS, HOPELESS_PASSES = 20_000, 8
"""The most that are made where a line exists, and the most passes where none does."""


class PerceptronHalf:
    ACTIONS = ("examples", "teach", "backprop")

    def __init__(self, sites: Sites) -> None:
        self._sites = sites
        self._boundary: Boundary | None = None

    def examples(self) -> dict[str, Any]:
        tables = {"The worked example": EXAMPLE}
        tables |= {gate.upper(): TruthTable.parse(gate) for gate in GATES}
        examples = {
            name: [[*row, output] for row, output in zip(table.inputs, table.outputs, strict=True)]
            for name, table in tables.items()
        }
        return {
            "examples": list((examples | _clouds()).items()),
            "devices": self._sites.choices("layers"),
            "edges": EDGES,
            "grid": GRID,
            "max_points": MAX_POINTS,
        }

    def teach(self, points: list[list[float]], on: str) -> dict[str, Any]:
        """Every update that the perceptron rule makes, from zero weights."""
        table, site = _table_of(points), self._site(on)
        separable = a_line_separates(np.array(table.inputs), np.array(table.outputs, bool))
        passes = min(MAX_PASSES, PRESENTATIONS // len(points)) if separable else HOPELESS_PASSES
        history = teach(table, passes=passes, **site.device)
        return {
            "updates": [
                {"pass": step.pass_number, "point": number % len(points), "weights": step.weights}
                for number, step in enumerate(history.steps)
                if step.actual != step.desired
            ],
            "ending": history.ending,
            "passes": history.passes,
            "separable": separable,
            "cost": cost(site, history.cycles),
        }

    def backprop(self, points: list[list[float]], on: str, frame: int) -> dict[str, Any]:
        """One frame of a network's training, which goes on from the frame before."""
        table, site = _table_of(points), self._site(on)
        if len(set(table.outputs)) < 2:
            raise InputError("Backpropagation needs points of both classes.")
        boundary, self._boundary = self._boundary, None  # One that fails is of no more use.
        if boundary is None or (boundary.table, boundary.site) != (table, site):
            boundary = Boundary(table, site)
        view = boundary.frame(require_int("frame", frame, 0, FRAMES - 1))
        self._boundary = boundary
        return view

    def _site(self, on: str) -> Site:
        return self._sites.site("layers", on, lambda _: True, lambda config: config.weight_rows)


def a_line_separates(points: NDArray, fires: NDArray) -> bool:
    """If the classes' convex hulls do not meet, the shortest way between them runs from a point to
    a point, or square to an edge. So one of those directions shows a gap. On the grid it is exact.
    """
    if fires.all() or not fires.any():
        return True
    between = (points[:, None] - points).reshape(-1, 2)
    along = np.vstack([between, between[:, ::-1] * (1, -1)]) @ points.T
    return bool((along[:, fires].min(axis=1) > along[:, ~fires].max(axis=1)).any())


def _table_of(points: list[list[float]]) -> TruthTable:
    require_int("The number of points", len(points), 1, MAX_POINTS)
    places = {n / GRID for n in range(int(EDGES[0] * GRID), int(EDGES[1] * GRID) + 1)}
    for point in points:
        if len(point) != 3 or not places.issuperset(point[:2]) or point[2] not in (0, 1):
            raise InputError(f"{point!r:.60} is not a point of the plane with a class of 0 or 1.")
    return TruthTable(tuple(tuple(p[:2]) for p in points), tuple(int(p[2]) for p in points))


def _clouds() -> dict[str, list[list[float]]]:
    random, fires = np.random.default_rng(3), np.arange(36) % 2
    scatter, angles = random.normal(size=(36, 2)), np.linspace(0, 2 * np.pi, 36, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    clouds = {
        "Two clouds": np.where(fires[:, None], (1.05, 0.6), (0.3, 0.8)) + (0.12, 0.2) * scatter,
        "A ring": 0.5 + circle * np.where(fires, 0.24, 0.72)[:, None] + 0.06 * scatter,
    }
    order = random.permutation(len(fires))
    return {
        name: np.column_stack([np.rint(cloud.clip(*EDGES) * GRID) / GRID, fires])[order].tolist()
        for name, cloud in clouds.items()
    }
