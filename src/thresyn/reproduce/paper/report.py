"""Running the reproduction, and writing it down."""

from dataclasses import asdict, dataclass

from matplotlib.figure import Figure

from thresyn.common.errors import require_choice, require_int
from thresyn.common.files import FilePath
from thresyn.experiments import records
from thresyn.experiments.estimates import Estimate
from thresyn.experiments.records import RUN_FILE, Row
from thresyn.experiments.rig import Rig
from thresyn.memory.rules import hebb_step
from thresyn.model.array.commands import ORDERS
from thresyn.reproduce.paper import figures
from thresyn.reproduce.paper.claims import Claim, claims_about
from thresyn.reproduce.paper.figures import FIGURES
from thresyn.reproduce.paper.measurements import Measurements, measure
from thresyn.reproduce.paper.page import page
from thresyn.reproduce.paper.plan import MAX_NEURONS, MIN_NEURONS, Plan

PAGE, CLAIMS = "index.html", "claims.csv"
FILES = (PAGE, CLAIMS, RUN_FILE, *(f"{name}.{kind}" for name in FIGURES for kind in ("csv", "png")))


@dataclass(frozen=True)
class Reproduction:
    measurements: Measurements
    tables: figures.Tables
    """The rows of "figure1" to "figure4", and of "inset"."""
    claims: list[Claim]
    facts: Row
    """Version, seed, settings, device, builds and cycles."""

    @property
    def capacity(self) -> Estimate:
        return self.measurements.curve.capacity

    def plot(self, name: str) -> Figure:
        return FIGURES[require_choice("name", name, tuple(FIGURES))].plot(self.tables)

    def save(self, folder: FilePath) -> None:
        """Write `FILES`. No CSV depends on the device."""
        files = {
            RUN_FILE: records.as_json(self.facts),
            CLAIMS: records.as_csv([asdict(claim) for claim in self.claims]),
        }
        for name in FIGURES:
            files[f"{name}.csv"] = records.as_csv(self.tables[name])
            files[f"{name}.png"] = records.as_png(self.plot(name))
        files[PAGE] = page(self.measurements, self.claims, self.facts, files).encode()
        records.write_folder(folder, files)


def reproduce(
    *,
    on: FilePath = "model",
    board: str | None = None,
    preset: str | None = None,
    neurons: int = 100,
    networks: int = 50,
    threshold_bits: int | None = None,
    order: str = "rounds",
    step: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Reproduction:
    """Measure the paper's figures on `networks` random networks a point, and test its claims.

    Thresholds have 8 bits unless the build has another width. `step` is the Hebbian rule's.
    """
    neurons = require_int("neurons", neurons, MIN_NEURONS, MAX_NEURONS)
    require_choice("order", order, ORDERS)
    with Rig(on, board=board, preset=preset, networks=networks, seed=seed, jobs=jobs) as rig:
        if threshold_bits is None:
            threshold_bits = rig.fixed.threshold_bits if rig.fixed else 8
        bits = require_int("threshold_bits", threshold_bits, 2, 16)
        data = measure(rig, Plan(neurons, bits, order, step))
    build = data.builds[0]
    settings = asdict(data.plan) | {
        "step": int(step or hebb_step(build)),
        "codes": 2 * build.max_code,
        "left_out": data.left_out,
    }
    facts = records.run_facts(rig, settings, data.builds)
    return Reproduction(data, figures.tables(data), claims_about(data), facts)
