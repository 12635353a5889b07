"""How long tasks tell whoever is watching. Nobody is, unless `watching` says so."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Update = Callable[[str], None]
Watcher = Callable[[str], AbstractContextManager[Update]]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def unwatched(detail: str) -> None:
    """The `Update` of a task that nobody follows."""


def task(title: str) -> AbstractContextManager[Update]:
    """Mark a long task. The context's value takes a few words on how far it has got."""
    watcher = _watcher.get()
    return nullcontext(unwatched) if watcher is None else watcher(title)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
