"""Which requests are in flight on the link, and which must be sent again."""

from collections import deque
from collections.abc import Iterator, Sequence

from thresyn.model.link import OVERHEAD


class Window:
    """Keeps at most `room` bytes of `requests` in flight, each under one of `numbers`.

    No request is longer than the first. The board answers in order, so a reply shows that the
    requests before it were lost. A request that must run `once` goes alone, and keeps its sequence
    number when it is resent.
    """

    def __init__(
        self, requests: Sequence[bytes], room: int, numbers: Iterator[int], *, once: bool
    ) -> None:
        self._requests, self._numbers, self._once = requests, numbers, once
        self._most = 1 if once or not requests else max(1, room // (len(requests[0]) + OVERHEAD))
        self._replies: dict[int, bytes] = {}
        self._unsent = deque(range(len(requests)))
        self.sent: dict[int, int] = {}
        """The request under each sequence number."""
        self.flying: deque[int] = deque()
        self._latest = -1

    @property
    def finished(self) -> bool:
        return len(self._replies) == len(self._requests)

    def replies(self) -> list[bytes]:
        return [self._replies[index] for index in range(len(self._requests))]

    def sendable(self) -> Iterator[tuple[int, bytes]]:
        """The sequence number and payload of each request that may go now."""
        while self._unsent and len(self.flying) < self._most:
            if (index := self._unsent.popleft()) in self._replies:
                continue
            if not (self._once and self.sent.get(self._latest) == index):
                self._latest = next(self._numbers)
            self.sent[self._latest] = index
            self.flying.append(self._latest)
            yield self._latest, self._requests[index]

    def answer(self, sequence: int, payload: bytes) -> int:
        """Take a reply. Returns how many requests it shows to be lost."""
        self._replies[self.sent[sequence]] = payload
        if self.flying and self.flying[0] == sequence:
            self.flying.popleft()
            return 0
        return self._land(self.flying.index(sequence) + 1) if sequence in self.flying else 0

    def give_up(self) -> int:
        """Count all that is in flight as lost. Returns how many requests that is."""
        return self._land(len(self.flying))

    def _land(self, count: int) -> int:
        landed = [self.sent[self.flying.popleft()] for _ in range(count)]
        lost = [index for index in landed if index not in self._replies]
        self._unsent.extendleft(lost)
        return len(lost)
