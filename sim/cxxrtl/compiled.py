"""The compiled RTL as a channel."""

import ctypes
import weakref

import numpy as np

from thresyn.common.errors import DeviceError
from thresyn.drivers.patience import HungError
from thresyn.hdl.engines import core_for
from thresyn.model.commands import Words
from thresyn.model.config import EngineConfig
from thresyn.model.link import PROTOCOL
from thresyn.sim.cxxrtl.compile import check_assertions, load_design
from thresyn.sim.faults import StrictPlatform

CYCLES_A_CALL = 20_000
"""Python regains control this often, so that Ctrl-C works during a long command."""


class CompiledCore:
    """An engine compiled by CXXRTL. Neither stream is ever stalled."""

    version = PROTOCOL

    def __init__(self, config: EngineConfig, contents: object = None) -> None:
        library = load_design(
            (config, contents, StrictPlatform()),
            lambda: core_for(config, contents),
            harness="streams.cc",
            platform=StrictPlatform(),
        )
        pointer, size = ctypes.c_void_p, ctypes.c_size_t
        self._run = library.run
        self._run.argtypes = [pointer, pointer, size, pointer, size, pointer, size]
        self._library, self._top = library, library.create()
        self._destroy = weakref.finalize(self, library.destroy, self._top)
        self._begin(np.empty(0, np.uint32), 0, 0)

    def exchange(self, commands: Words, reply_words: int, *, once: bool, patience: int) -> Words:
        if not self._destroy.alive:
            raise DeviceError("The simulator has been closed.")
        self._finish()  # An interrupted exchange leaves the core in the middle of a command.
        self._begin(commands, len(commands) * reply_words, patience)
        self._finish()
        return self._results.reshape(len(commands), reply_words)

    def close(self) -> None:
        self._destroy()

    def _begin(self, commands: Words, wanted: int, patience: int) -> None:
        self._commands = np.ascontiguousarray(commands, np.uint32)
        self._results = np.empty(wanted, np.uint32)
        self._moved = (ctypes.c_size_t * 2)()
        self._patience, self._waited = patience, 0

    def _finish(self) -> None:
        commands, results = self._commands, self._results
        while self._moved[1] < results.size:
            if self._waited > self._patience:
                raise HungError(self._patience)
            before = sum(self._moved)
            self._run(
                self._top,
                commands.ctypes.data,
                commands.size,
                results.ctypes.data,
                results.size,
                self._moved,
                CYCLES_A_CALL,
            )
            check_assertions(self._library, self._top)
            self._waited = 0 if sum(self._moved) > before else self._waited + CYCLES_A_CALL
