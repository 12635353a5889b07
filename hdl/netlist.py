"""Turns a design into RTLIL."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from amaranth.back import rtlil
from amaranth.hdl import Elaboratable


@contextmanager
def collector_paused() -> Iterator[None]:
    """Elaboration makes millions of objects that all live on. Scanning them doubles its time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def to_rtlil(design: Elaboratable, **options: Any) -> str:
    """Without source locations, so that only a change to the design changes the text."""
    with collector_paused():
        return rtlil.convert(design, emit_src=False, **options)
