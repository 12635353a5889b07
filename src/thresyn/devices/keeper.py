"""A board's driver, which lets nothing be overwritten that exists only on the board.

Every command to a board passes through `Keeper.call`. Before the first that may write, what the
board holds goes into a backup, unless it is blank or some file has it already.
"""

import logging
import os
import shlex
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from thresyn.common import progress
from thresyn.common.errors import DeviceError, InputError, ThresynError
from thresyn.devices import backup
from thresyn.devices.array import blank_memory
from thresyn.devices.backup import Held
from thresyn.devices.handover import Mark, write_handover
from thresyn.devices.link import Link
from thresyn.drivers.array import ArrayDriver
from thresyn.drivers.base import Driver, Replies
from thresyn.drivers.graded import GradedDriver
from thresyn.drivers.layers import LayersDriver
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import ArrayDevice, Contents, Prototypes, RecallOptions
from thresyn.model.commands import Command
from thresyn.model.config import EngineConfig
from thresyn.model.engines import Device
from thresyn.model.layers.interface import Network

log = logging.getLogger("thresyn")

ONLY_READING = {
    *("STATUS", "PROTOTYPES", "PREDICT", "MATCH", "MATCH_KNOWN", "TRIALS", "HIDING_TRIALS"),
    *("RECALL", "GRADED_RECALL", "COMPLETE", "GRADED_COMPLETE", "SAMPLE"),
}
"""With the READ_ commands. Any other counts as writing, so a new one is safe until it is listed."""


@dataclass
class _Found:
    """What a job found on a board, and the mark that the job last left there."""

    on: str
    held: Held
    file: Path | None
    mark: Mark | None = None


_job: ContextVar[dict[str, _Found] | None] = ContextVar("job", default=None)


class Keeper(Driver):
    """Comes before an engine's driver among a class's bases."""

    config: Any

    def __init__(self, config: EngineConfig, link: Link, on: str) -> None:
        self._link, self._on, left = link, on, link.handover
        self._known = left.held if left else None
        """All that the board holds, if nothing has been written since that was known."""
        found = (_job.get() or {}).get(link.name)
        self.found = found if found and left and found.mark == left.mark else None
        """None until the board has been taken over."""
        self._spare: Path | None = None
        super().__init__(config, link)

    def call(self, command: Command, *data: Any, **fields: Any) -> Replies:
        if not (command.name in ONLY_READING or command.name.startswith("READ_")):
            self.take_over()
            self._known = None
        try:
            return super().call(command, *data, **fields)
        except DeviceError as error:
            self._known = None
            spare = self._spare if self._spare and self._spare.exists() else None
            if self.found and (file := spare or self.found.file):
                error.args = (f"{error} To put back what it held: {self._restoring(file)}",)
            raise

    def snapshot(self) -> Any:
        self._known = super().snapshot()  # type: ignore[misc]
        return self._known

    def restore(self, contents: Held) -> None:
        if not self.found and not _is_blank(self.held()) and self._is_known_to_hold(contents):
            self._take(backup.file_holding(contents))  # The caller has them, so nothing is lost.
            return
        super().restore(contents)  # type: ignore[misc]
        self._known = contents

    def close(self) -> None:
        if self.found:
            self.found.mark = self._link.mark
        write_handover(self._link.name, self._link.mark, self._known)
        super().close()

    def held(self) -> Any:
        """As `snapshot`, but the board is read only if there is no other way to be certain."""
        self._known = self._known or self._if_blank()
        if self._known is None:
            with progress.task("Reading what the board holds"):
                return self.snapshot()
        return self._known

    def take_over(self) -> Path | None:
        """Make the board safe to write. Returns the file that has what it held, unless blank."""
        if self.found:
            return self.found.file
        held = self.held()
        if _is_blank(held):
            return self._take(None)
        file = backup.file_holding(held) or backup.add_backup(self._link.name, self.config, held)
        if file.resolve().parent == backup.state_folder("backups").resolve():
            file.touch()  # It is the latest backup again, and the last to be pruned.
            log.warning(
                "What the board held is backed up. To put it back: %s", self._restoring(file)
            )
        return self._take(file)

    def put_back(self) -> None:
        """Make the board hold what it did before it was taken over."""
        if self.found and not self._is_known_to_hold(self.found.held):
            with progress.task("Putting back what the board held"):
                self.restore(self.found.held)

    @contextmanager
    def checkpoint(self) -> Iterator[None]:
        """Keep what this connection has learned on disk, for as long as the block works on it."""
        self.take_over()
        held = self.held()
        if _is_blank(held) or backup.file_holding(held):
            yield
            return
        first, self._spare = self._spare is None, self._spare or backup.new_backup_path()
        backup.write_backup(self._spare, self.config, held)
        if first:
            log.warning("If learning is cut off, to undo it: %s", self._restoring(self._spare))
        try:
            yield
        except BaseException:
            if self._known is held:  # The block has put them back.
                self._spare.unlink(missing_ok=True)
            raise
        self._spare.unlink(missing_ok=True)

    def _if_blank(self) -> Held | None:
        """The contents, if there is a quick proof that there is nothing in them."""
        raise NotImplementedError

    def _is_known_to_hold(self, held: Held) -> bool:
        return self._known is not None and backup.digest(self._known) == backup.digest(held)

    def _take(self, file: Path | None) -> Path | None:
        self.found = _Found(self._on, self.held(), file)
        if (job := _job.get()) is not None:
            job[self._link.name] = self.found
        return file

    def _restoring(self, file: Path) -> str:
        words = ["thresyn", "restore", str(file), *["--on", self._on] * (self._on != "auto")]
        return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


class ArrayKeeper(Keeper, ArrayDriver):
    def _if_blank(self) -> Contents | None:
        """Every weight is zero if all ones is stable, and stays so with any one neuron off.

        Neuron i is then stable both on and off, so its weights add up to zero; and it stays on
        without neuron j, so none is positive. That takes one bit a weight over the link.
        """
        status = self.status()
        if status.count or status.rule != "none":
            return None
        size = status.size
        probes = ~np.eye(size + 1, size, dtype=bool)
        if not self.recall(probes, RecallOptions("rounds", 0)).settled.all():
            return None
        return blank_memory(size, self.config.threshold_bits)


class GradedKeeper(ArrayKeeper, GradedDriver):
    def read_prototypes(self) -> Prototypes:
        prototypes = super().read_prototypes()
        if self.status().rule == "prototype":
            self._known = prototypes.as_contents(self.config.threshold_bits)
        return prototypes


class LayersKeeper(Keeper, LayersDriver):
    def _if_blank(self) -> Network | None:
        """Sizes that no network has were left by a host that was cut off while writing them."""
        sizes = self._sizes().tolist()
        try:
            self.config.require_room(sizes, "multiply")
        except InputError:
            return Network.blank(1, 1)
        return Network.blank(1, 1) if min(sizes) < 1 else None


def keeper_for(config: EngineConfig, link: Link, on: str) -> ArrayKeeper | LayersKeeper:
    if isinstance(config, ArrayConfig):
        return (GradedKeeper if config.graded else ArrayKeeper)(config, link, on)
    return LayersKeeper(config, link, on)


def _is_blank(held: Held) -> bool:
    return not held.weights.any() and not (isinstance(held, Contents) and len(held.patterns))


@contextmanager
def undoing_on_error(device: ArrayDevice, known: Contents | None) -> Iterator[Contents]:
    """Put back what `device` holds if the block fails. If that is `known`, it is not read."""
    board = device if isinstance(device, Keeper) else None
    before = board.held() if board else known or device.snapshot()
    with board.checkpoint() if board else nullcontext():
        try:
            yield before
        except DeviceError:
            raise  # There is nothing to put it back into.
        except BaseException:
            device.restore(before)
            raise


@contextmanager
def borrowing(device: Device) -> Iterator[None]:
    """If `device` is a board, put back afterwards what it held before it was taken over."""
    board = device if isinstance(device, Keeper) else None
    try:
        yield
    except DeviceError:
        board = None  # There is nothing to put it back into.
        raise
    finally:
        if board:
            board.put_back()


@contextmanager
def one_job(connect: Callable[[str], Keeper]) -> Iterator[None]:
    """Work that may connect to a board several times, as a command does.

    Only what the board held at the start is backed up, and it is put back if the work fails.
    """
    token = _job.set(found := dict[str, _Found]())
    try:
        yield
    except DeviceError:
        raise  # Its message says how to restore the board.
    except BaseException:
        for each in list(found.values()):
            try:
                with closing(connect(each.on)) as board:
                    if board.found is each:  # Nothing else has used the board meanwhile.
                        board.put_back()
            except ThresynError as error:
                log.warning("The board could not be put back as it was. %s", error)
        raise
    finally:
        _job.reset(token)
