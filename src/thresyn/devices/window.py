"""Which requests are in flight on the link, and which must be sent again."""

from collections import deque
from collections.abc import Iterator, Sequence

from thresyn.model.link import OVERHEAD


class Window:
    """Keeps at most `room` bytes of `requests` in flight, each under one of `numbers`.

    The board answers in order, so a reply shows that the requests before it were lost. A request
    that must run `once` goes alone, and keeps its sequence number when it is resent.
    """

    def __init__(
        self, requests: Sequence[bytes], room: int, numbers: Iterator[int], *, once: bool
    ) -> None:
        self._requests, self._room, self._numbers, self._once = requests, room, numbers, once
        self._replies: dict[int, bytes] = {}
        self._unsent = deque(range(len(requests)))
        self._sent: dict[int, int] = {}
        """The request under each sequence number."""
        self._flying: deque[int] = deque()
        self._latest = -1

    @property
    def finished(self) -> bool:
        return len(self._replies) == len(self._requests)

    def replies(self) -> list[bytes]:
        return [self._replies[index] for index in range(len(self._requests))]

    def has_sent(self, sequence: int) -> bool:
        return sequence in self._sent

    def sendable(self) -> Iterator[tuple[int, bytes]]:
        """The sequence number and payload of each request that may go now."""
        while self._unsent and (not self._flying or self._has_room_for(self._unsent[0])):
            if (index := self._unsent.popleft()) in self._replies:
                continue
            if not (self._once and self._sent.get(self._latest) == index):
                self._latest = next(self._numbers)
            self._sent[self._latest] = index
            self._flying.append(self._latest)
            self._room -= self._size(index)
            yield self._latest, self._requests[index]

    def answer(self, sequence: int, payload: bytes) -> int:
        """Take a reply. Returns how many requests it shows to be lost."""
        self._replies[self._sent[sequence]] = payload
        return self._land(self._flying.index(sequence) + 1) if sequence in self._flying else 0

    def give_up(self) -> int:
        """Count all that is in flight as lost. Returns how many requests that is."""
        return self._land(len(self._flying))

    def _land(self, count: int) -> int:
        landed = [self._sent[self._flying.popleft()] for _ in range(count)]
        self._room += sum(map(self._size, landed))
        lost = [index for index in landed if index not in self._replies]
        self._unsent.extendleft(lost)
        return len(lost)

    def _has_room_for(self, index: int) -> bool:
        return not self._once and self._room >= self._size(index)

    def _size(self, index: int) -> int:
        return len(self._requests[index]) + OVERHEAD
