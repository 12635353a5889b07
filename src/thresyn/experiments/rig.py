"""Running an experiment's networks on the model, the compiled RTL or a board."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, Self

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from thresyn.common import progress
from thresyn.common.errors import require_int
from thresyn.common.files import FilePath
from thresyn.devices.array import default_config
from thresyn.devices.keeper import borrowing
from thresyn.devices.opening import board_config, open_device
from thresyn.experiments.network import Hopfield, RandomNetwork
from thresyn.memory.memory import MAX_SEED
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import ArrayDevice

MAX_JOBS = 4096
MAX_NETWORKS = 10_000


@dataclass(frozen=True)
class Task:
    """One measurement, to be made on each of an experiment's networks."""

    measure: Callable[[RandomNetwork], Any]
    size: int
    build: ArrayConfig | None
    """None for the floating-point Hopfield baseline."""


class Rig:
    """The device of an experiment. Results do not depend on `jobs`.

    Without `jobs`, the workers are those of `joblib.parallel_config`, or else one for each core.
    A board's port is held from start to end, and serves one network at a time. What it held
    is put back afterwards.
    """

    def __init__(
        self,
        on: FilePath,
        *,
        board: str | None,
        preset: str | None,
        networks: int,
        seed: int,
        jobs: int | None,
    ) -> None:
        self.networks = require_int("networks", networks, 2, MAX_NETWORKS)
        self.seed = require_int("seed", seed, 0, MAX_SEED)
        self._jobs = None if jobs is None else require_int("jobs", jobs, 1, MAX_JOBS)
        self.on, self.cycles = on, 0
        self._board: ArrayDevice | None = None
        self._at_exit = ExitStack()
        self.fixed: Any = board_config(board, preset, ArrayConfig.engine)
        """The one build that there is, when a board decides it."""
        if on not in ("model", "sim"):
            device = open_device(on, ArrayConfig(neurons=2), board=board, preset=preset)
            self._board, self.fixed = self._at_exit.enter_context(closing(device)), device.config
            self._at_exit.enter_context(borrowing(device))

    def build(self, neurons: int, threshold_bits: int) -> ArrayConfig:
        """The build for such networks. The caller checks that they fit it."""
        return self.fixed or default_config(self.on, neurons, threshold_bits, None)

    def run(self, title: str, tasks: Sequence[Task]) -> list[list[Any]]:
        """For each task, its result on each network."""
        if self.on == "sim":
            # Compile here, where progress shows, and not in every worker at once.
            for build in dict.fromkeys(task.build for task in tasks if task.build):
                open_device("sim", build).close()
        device = self._board or self.on
        calls = [
            delayed(_measure)(task, device, self.seed, number)
            for task in tasks
            for number in range(self.networks)
        ]
        workers: dict[str, Any] = {"n_jobs": self._jobs or get_active_backend()[1] or -1}
        if self._board:
            workers = {"n_jobs": 1, "backend": "sequential"}
        with progress.task(title) as update:
            parallel = _Watched(lambda done: update(f"{done:,} of {len(calls):,}"), **workers)
            results, cycles = zip(*parallel(calls), strict=True)
        self.cycles += sum(cycles)
        return [
            list(results[at : at + self.networks]) for at in range(0, len(calls), self.networks)
        ]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._at_exit.__exit__(*error)


class _Watched(Parallel):
    """Not every back end can yield results as they come, but all report their progress."""

    def __init__(self, tell: Callable[[int], None], **options: Any) -> None:
        super().__init__(**options)
        self._tell = tell

    def print_progress(self) -> None:
        self._tell(self.n_completed_tasks)


def _measure(task: Task, on: ArrayDevice | FilePath, seed: int, number: int) -> tuple[Any, int]:
    if task.build is None:
        network: RandomNetwork = Hopfield(task.size, seed, number)
    elif isinstance(on, ArrayDevice):
        network = RandomNetwork(on, task.size, seed, number)
    else:
        with closing(open_device(on, task.build)) as device:
            return _measure(task, device, seed, number)
    return task.measure(network), network.cycles
