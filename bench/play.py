"""From a click on Recall to the screen, and how a trace's time grows. Writes docs/play.md's table.

With --screenshot it makes the README's picture of the page instead.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from browser import PATIENCE_MS, chromium, serving, settle
from pages import markdown_table, rewrite_section
from playwright.sync_api import Page
from timing import seconds, shown

from thresyn import Memory

DOCS = Path(__file__).parent.parent / "docs"
CLICKS = 40
TIMER = """() => {
  window.timed = new Promise((resolve) => {
    document.getElementById("recall").addEventListener("click", ({ timeStamp }) => {
      const verdict = new MutationObserver(() => {
        verdict.disconnect();
        // A task that is posted from an animation frame runs once that frame has been painted.
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
      });
      verdict.observe(document.getElementById("verdict"), { childList: true });
    }, { once: true });
  });
}"""


def click_times(page: Page) -> list[float]:
    """Seconds, for each letter in turn with new noise."""
    times, letters = [], page.locator("#shelf .use")
    for click in range(CLICKS):
        letters.nth(click % letters.count()).click()
        page.click("#noise")
        page.evaluate(TIMER)
        page.click("#recall")
        times.append(page.evaluate("window.timed") / 1000)
        time.sleep(0.2)  # The bars come to rest.
    return times


def clicks(page: Page) -> list[list[str]]:
    rows = []
    for title, order, temperature in (
        ("Rounds, the default", "rounds", "0"),
        ("One neuron at a time", "sequential", "0"),
        ("At a temperature", "rounds", "4"),
    ):
        page.select_option("#order", order)
        page.fill("#temperature", temperature)
        settle(page)
        times = click_times(page)
        rows.append([title, shown(statistics.median(times)), shown(max(times))])
    return rows


def traces() -> None:
    pattern = np.random.default_rng(0).random(512) < 0.5
    for on in ("model", "sim"):
        with Memory(512, on=on) as memory:
            memory.thresholds = 1.0 * (pattern[:, None] != pattern)
            for steps in (25, 50, 100, 200):
                probe = pattern ^ (np.random.default_rng(0).permutation(512) < steps)
                took = seconds(lambda: memory.trace(probe, order="sequential"), 3)  # noqa: B023
                print(f"A trace of {steps} steps at 512 neurons, on {on}: {shown(took)}")


def screenshot(page: Page) -> None:
    page.select_option("#order", "sequential")
    page.click("#noise")
    page.click("#recall")
    settle(page)
    for _ in range(4):
        page.click("#recall-player .back")
    page.mouse.move(0, 0)
    page.screenshot(path=DOCS / "images/play.png", full_page=True, animations="disabled")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as state,
        serving(env=os.environ | {"XDG_STATE_HOME": state}) as (address, _),
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1366, "height": 700})
        page.set_default_timeout(PATIENCE_MS)
        page.goto(address)
        settle(page)
        if "--screenshot" in sys.argv:
            return screenshot(page)
        table = markdown_table(["Recall", "Median", f"Slowest of {CLICKS}"], clicks(page))
    table += f"\nThe load average was {os.getloadavg()[0]:.1f}.\n"
    print(table)
    rewrite_section(DOCS / "play.md", "clicks", table)
    traces()


if __name__ == "__main__":
    main()
