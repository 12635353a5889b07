"""The bench's end of a core's two streams, which also checks their rules."""

import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from cocotb.task import resume
from cocotb.triggers import RisingEdge

from thresyn.common.errors import DeviceError
from thresyn.drivers.patience import HungError
from thresyn.model.commands import OPCODE_BITS, TRAILER, WORD_BITS, Words
from thresyn.model.link import PROTOCOL

STALL_RATES = (0.0, 0.0, 0.3, 0.8)
MOST_CYCLES = 2 ** (TRAILER["cycles"] - 1)
"""Where a trailer's count stops."""


class StalledStreams:
    """A channel to the design under test that stalls both streams at random.

    For each exchange, each stream takes one of `rates` as its chance of stalling in a cycle.
    """

    version = PROTOCOL

    def __init__(self, dut: Any, seed: int, rates: Sequence[float] = STALL_RATES) -> None:
        self.dut, self.rates = dut, rates
        self.random = random.Random(seed)
        self.cycles = 0
        self.history: dict[int, list[tuple[list[int], int]]] = {}
        """By opcode, the words and the cycles of each exchange's last command, unless refused."""

    def exchange(self, commands: Words, reply_words: int, *, once: bool, patience: int) -> Words:
        words = self._simulate(self._transfer, commands, reply_words, patience)
        if words and not words[-1] >> WORD_BITS - 1:
            last, cycles = commands[-1].tolist(), words[-1] % 2 ** TRAILER["cycles"]
            self.history.setdefault(last[0] % 2**OPCODE_BITS, []).append((last, cycles))
        return np.array(words, np.uint32).reshape(len(commands), reply_words)

    def reset(self, command: Sequence[int] = (), after: int = 0) -> None:
        """Reset the core `after` so many cycles of `command`, or at its end if that is sooner."""
        self._simulate(self._interrupt, list(command), after)

    def close(self) -> None:
        """The simulator ends with the bench."""

    def _simulate(self, coroutine: Callable[..., Any], *arguments: object) -> Any:
        try:
            return resume(coroutine)(*arguments)
        except ValueError:  # cocotb makes no number of an X or a Z.
            raise DeviceError("One of the core's outputs is undefined.") from None

    async def _cycle(
        self, offered: bool, word: int, ready: bool, reset: bool = False
    ) -> tuple[bool, int | None]:
        """Gives whether the word was taken, and the result on offer with `last` on top."""
        dut = self.dut
        dut.command__valid.value, dut.command__payload.value = offered, word
        dut.result__ready.value = ready
        if reset:
            dut.rst.value = 1
        await RisingEdge(dut.clk)
        if reset:
            dut.rst.value = 0
        self.cycles += 1
        result = int(dut.result__payload.value) if dut.result__valid.value else None
        return offered and bool(dut.command__ready.value), result

    async def _interrupt(self, words: list[int], after: int) -> None:
        for _ in range(after):
            taken, result = await self._cycle(bool(words), words[0] if words else 0, True)
            del words[:taken]
            if result is not None and result >> WORD_BITS:
                break
        await self._cycle(False, 0, False, reset=True)

    async def _transfer(self, commands: Words, reply_words: int, patience: int) -> list[int]:
        chance, noise = self.random.random, self.random.getrandbits
        source_stalls, sink_stalls = self.random.choices(self.rates, k=2)
        words, length = commands.ravel().tolist(), commands.shape[1]
        results: list[int] = []
        sent, offered, waiting, moved_at = 0, False, None, self.cycles
        began, stalls = None, 0
        while len(results) < len(commands) * reply_words:
            offered = offered or (sent < len(words) and chance() >= source_stalls)
            ready = chance() >= sink_stalls
            word = words[sent] if offered else noise(WORD_BITS)
            taken, result = await self._cycle(offered, word, ready)

            if taken and sent % length == 0:
                if began is not None:
                    raise DeviceError("The core took a header before the last trailer had gone.")
                began, stalls = self.cycles, 0
            if taken:
                sent, offered, moved_at = sent + 1, False, self.cycles
            if waiting is not None and result != waiting:
                raise DeviceError("A result word changed while its stream was stalled.")
            waiting = None if ready else result
            if result is None:
                if self.cycles - moved_at > patience:
                    raise HungError(patience)
            elif began is None:
                raise DeviceError("The core replied to no command.")
            elif not ready:
                stalls += 1
            else:
                results.append(result % 2**WORD_BITS)
                moved_at, last = self.cycles, len(results) % reply_words == 0
                if result >> WORD_BITS != last:
                    raise DeviceError(f"`last` is wrong on result word {len(results)}.")
                if last and sent % length:
                    raise DeviceError("The core replied before it had taken the whole command.")
                if last:
                    _check_count(results[-1], self.cycles - began + 1, stalls)
                    began = None
        return results


def _check_count(trailer: int, elapsed: int, stalls: int) -> None:
    """A stall in the cycle before the trailer is formed comes too late to be left out."""
    counted, expected = trailer % 2 ** TRAILER["cycles"], min(elapsed - stalls, MOST_CYCLES)
    if not expected <= counted <= expected + bool(stalls):
        raise DeviceError(f"The trailer counts {counted:,} cycles, where {expected:,} passed.")
