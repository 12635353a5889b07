"""`thresyn play` and a headless Chromium, for its benchmark and its tests."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

PATIENCE_MS = 500_000
"""Long enough for a busy machine to compile a design."""
NAMES = (
    *("chromium", "chromium-browser", "google-chrome"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--no-proxy-server", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium() -> Iterator[Browser]:
    names = [os.environ["CHROMIUM"]] if "CHROMIUM" in os.environ else NAMES
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, "There is no Chromium. Run `make test`, or set CHROMIUM to the path of one."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS, timeout=PATIENCE_MS)
        yield browser
        browser.close()


@contextmanager
def serving(*arguments: object, **options: Any) -> Iterator[tuple[str, subprocess.Popen]]:
    """The page's address, and the server."""
    command = [sys.executable, "-m", "thresyn", "play", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            yield server.stdout.readline().strip(), server
        finally:
            server.terminate()


def settle(page: Page) -> None:
    """Wait until every request that the page has begun has been answered and shown."""
    page.wait_for_selector("body[data-busy=false]", state="attached", timeout=PATIENCE_MS)
