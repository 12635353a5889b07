"""One action at a time, whose progress other requests can see, and which they can stop."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import Context

from thresyn.common import progress
from thresyn.common.errors import ThresynError


class StoppedError(ThresynError):
    """The user has stopped a task."""


class Tasks:
    def __init__(self) -> None:
        self._turn, self._stopping = threading.Lock(), threading.Event()
        self.context = Context()
        """All actions share it, whichever thread they come from."""
        self.running: tuple[str, ...] = ()
        """Each task's title and detail, the outermost first."""

    def run[Result](self, action: Callable[[], Result]) -> Result:
        with self._turn:
            self._stopping.clear()
            return self.context.run(self._watched, action)

    @property
    def busy(self) -> bool:
        return self._turn.locked()

    def stop(self) -> None:
        """The running task ends when it next says how far it has got."""
        self._stopping.set()

    def _watched[Result](self, action: Callable[[], Result]) -> Result:
        with progress.watching(self._watch):
            return action()

    @contextmanager
    def _watch(self, title: str) -> Iterator[progress.Update]:
        outer = self.running

        def update(detail: str) -> None:
            if self._stopping.is_set():
                self._stopping.clear()  # Undoing may be a task too.
                raise StoppedError("Stopped. Nothing has changed.")
            self.running = (*outer, f"{title}: {detail}")

        self.running = (*outer, title)
        try:
            yield update
        finally:
            self.running = outer
