"""UDP sockets in simulated time, with a network's latency and a bad network's faults."""

import heapq
from collections import defaultdict, deque
from itertools import count

import numpy as np

from thresyn.sim.ethernet.compiled import CompiledEthernet
from thresyn.sim.ethernet.neighbour import Neighbour

FAULTS = ("lose", "repeat", "delay", "flip")
CYCLES_A_SLICE = 128


class SimulatedNetwork:
    """Time passes only while a host waits for a datagram. `latency` is added to each round trip.

    Each datagram, in either direction, suffers one of `FAULTS` with probability `fault_rate`. One
    that is delayed, or the copy of one that is repeated, is from a microsecond to a second late.
    """

    def __init__(
        self,
        board: CompiledEthernet,
        *,
        latency: float = 0.0,
        fault_rate: float = 0.0,
        seed: int = 0,
    ) -> None:
        self.neighbour, self.latency = Neighbour(board), latency
        self.fault_rate, self.faults = fault_rate, dict.fromkeys(FAULTS, 0)
        self.arrived: dict[int, deque[bytes]] = defaultdict(deque)
        self._rng, self._now = np.random.default_rng(seed), 0.0
        self._travelling: list[tuple[float, int, bool, int, bytes]] = []
        self._order, self._ports = count(), count(40_000)

    def clock(self) -> float:
        return self._now

    def socket(self) -> SimulatedSocket:
        return SimulatedSocket(self, next(self._ports))

    def carry(self, port: int, data: bytes, *, to_board: bool) -> None:
        delays = [0.0]
        if self._rng.random() < self.fault_rate:
            fault, late = FAULTS[self._rng.integers(len(FAULTS))], 10 ** self._rng.uniform(-6, 0)
            self.faults[fault] += 1
            delays = {"lose": [], "repeat": [0.0, late], "delay": [late], "flip": delays}[fault]
            if fault == "flip":
                flipped = int.from_bytes(data) ^ 1 << int(self._rng.integers(8 * len(data)))
                data = flipped.to_bytes(len(data))
        for delay in delays:
            due = self._now + self.latency / 2 + delay
            heapq.heappush(self._travelling, (due, next(self._order), to_board, port, data))

    def wait(self, port: int, seconds: float) -> None:
        """Until a datagram has arrived at `port`, or for that long."""
        board, deadline, travelling = self.neighbour.board, self._now + seconds, self._travelling
        while True:
            while travelling and travelling[0][0] <= self._now:
                *_, to_board, whose, data = heapq.heappop(travelling)
                if to_board:
                    self.neighbour.send(whose, data)
                else:
                    self.arrived[whose].append(data)
            if self.arrived[port] or self._now >= deadline:
                return
            if board.busy:
                self._now += CYCLES_A_SLICE / board.link.clock_hz
                for whose, data in self.neighbour.advance(CYCLES_A_SLICE):
                    self.carry(whose, data, to_board=False)
            else:
                self._now = min(deadline, travelling[0][0] if travelling else deadline)


class SimulatedSocket:
    """Stands in for a UDP socket that is connected to the board."""

    def __init__(self, network: SimulatedNetwork, port: int) -> None:
        self._network, self._port, self._timeout = network, port, 0.0

    def settimeout(self, seconds: float) -> None:
        self._timeout = seconds

    def send(self, data: bytes) -> int:
        self._network.carry(self._port, data, to_board=True)
        return len(data)

    def recv(self, size: int) -> bytes:
        self._network.wait(self._port, self._timeout)
        if not (arrived := self._network.arrived[self._port]):
            raise TimeoutError
        return arrived.popleft()[:size]

    def close(self) -> None:
        """The simulated board stays powered."""
