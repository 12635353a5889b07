"""The page in headless Chromium. Every wait is for a condition, so a busy machine is only slow."""

import os
import re
import runpy
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from thresyn import Memory, StoreError
from thresyn.drawing import as_image
from thresyn.letters import LETTERS, NAMES

tools = runpy.run_path(Path(__file__).parents[2] / "bench/browser.py")
settle = tools["settle"]

BOX = np.pad(np.pad(np.zeros((4, 4), bool), 1, constant_values=True), 2)
READ_CANVAS = """(canvas, side) => {
  const cell = canvas.width / side;
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return Array.from({ length: side * side }, (_, n) => {
    // Between a ring at the edge of the cell and a dot in its middle.
    const [x, y] = [n % side, Math.floor(n / side)].map((at) => Math.floor((at + 0.28) * cell));
    return data[4 * (y * canvas.width + x)];
  });
}"""
SEEDED = "let seed = 1; Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647"
DROP = """(target, [name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([Uint8Array.from(bytes)], name));
  target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


class User:
    def __init__(self, page, server, side):
        self.page, self.server, self.side, self.asked = page, server, side, []
        page.on("dialog", lambda dialog: (self.asked.append(dialog.type), dialog.accept()))

    def click(self, *selectors):
        for selector in selectors:
            self.page.click(selector)
            settle(self.page)

    def select(self, selector, value):
        self.page.select_option(selector, value)
        settle(self.page)

    def choose_files(self, button, *paths):
        with self.page.expect_file_chooser() as chooser:
            self.page.click(button)
        self.page.evaluate("() => { self.chosen = new Promise((done) => (self.onchange = done)) }")
        chooser.value.set_files(paths)
        self.page.evaluate("self.chosen.then(() => {})")
        settle(self.page)

    def drop(self, selector, path):
        self.page.eval_on_selector(selector, DROP, [path.name, list(path.read_bytes())])
        settle(self.page)

    def drag(self, *cells):
        """Through the cells, each a row and a column."""
        self.page.locator("#pad").scroll_into_view_if_needed()
        box = self.page.locator("#pad").bounding_box()
        for number, cell in enumerate(cells):
            down, across = (np.array(cell) + 0.5) * box["width"] / self.side
            self.page.mouse.move(box["x"] + across, box["y"] + down)
            if not number:
                self.page.mouse.down()
        self.page.mouse.up()

    def store(self, name):
        self.page.fill("#name", name)
        self.click("#store")

    def reload(self):
        self.page.reload()
        settle(self.page)

    def picture(self, selector):
        """What is on the screen: 1 for ink, 0 for paper and NaN for unknown."""
        red = np.reshape(
            self.page.eval_on_selector(selector, READ_CANVAS, self.side), (self.side, -1)
        )
        return np.select([red < 60, red > 240], [1, 0], np.nan)

    def text(self, selector):
        return self.page.inner_text(selector).replace("\N{MINUS SIGN}", "-")

    @property
    def names(self):
        return tuple(self.page.locator("#shelf .name").all_text_contents())

    @property
    def message(self):
        return self.text("#message-text") if self.page.is_visible("#message") else None

    def recalls_as(self, memory, **options):
        """Recall what is on the pad, and compare each frame with the API's trace."""
        probe = self.picture("#pad")
        known = ~np.isnan(probe)
        trace = memory.trace(probe == 1, known=None if known.all() else known, **options)
        self.click("#recall")
        assert self.message is None
        assert np.array_equal(self.picture("#result"), trace.states[-1])
        first = int(not known.all())
        assert self.page.get_attribute("#recall-player input", "max") == str(first + trace.steps)
        for step in {0, trace.steps // 2, trace.steps}:
            if first + trace.steps:
                self.page.fill("#recall-player input", str(first + step))
            assert np.array_equal(self.picture("#result"), trace.states[step])
            assert float(self.text("#energy-now")) == pytest.approx(trace.energy[step], abs=0.051)
            rows = self.page.locator("#distances li")
            names, apart = (rows.locator(x).all_text_contents() for x in (".name", "output"))
            expected = zip(memory.names, map(str, trace.distances[step]), strict=True)
            assert dict(zip(names, apart, strict=True)) == dict(expected)
        return trace


@pytest.fixture(scope="module")
def browser():
    with tools["chromium"]() as browser:
        yield browser


@pytest.fixture
def play(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    faults = []
    with ExitStack() as stack:

        def start(*arguments, side=10, **options):
            address, server = stack.enter_context(
                tools["serving"](*arguments, stderr=subprocess.PIPE)
            )
            page = stack.enter_context(browser.new_context(**options)).new_page()
            page.set_default_timeout(tools["PATIENCE_MS"])
            page.on("pageerror", lambda error: faults.append(error.stack))
            ours = address, "blob:"
            page.on("request", lambda sent: sent.url.startswith(ours) or faults.append(sent.url))
            page.add_init_script(SEEDED)
            page.goto(address)
            settle(page)
            return User(page, server, side)

        yield start
    assert faults == []


def letters(rule="perceptron"):
    memory = Memory(100)
    memory.store(LETTERS, rule, names=list(NAMES))
    return memory


def assert_same(path, memory):
    saved = Memory.load(path)
    assert saved.names == memory.names
    assert np.array_equal(saved.thresholds, memory.thresholds)


def test_draw_store_spoil_recall_forget_save_and_reopen_on_the_rtl(play, tmp_path):
    user, memory = play(), letters()
    assert user.recalls_as(memory).steps > 0
    cost = re.match(
        r"(\d+) cycles, or (.*).µs at (.*).MHz, on the simulated RTL", user.text("#cost")
    )
    assert float(cost[2]) == pytest.approx(int(cost[1]) / float(cost[3]), rel=0.01)

    user.click("#clear")
    user.drag((2, 2), (2, 7), (7, 7), (7, 2), (2, 2))
    assert np.array_equal(user.picture("#pad"), BOX)
    user.store("<b>box")
    memory.store(BOX, names=["<b>box"])
    assert user.names == memory.names

    user.click("#noise")
    assert (user.picture("#pad") != BOX).sum() == 10
    user.select("#order", "sequential")
    user.recalls_as(memory, order="sequential")
    user.click("#shelf li:last-child .use", "[value=wipe]")
    user.drag((6, 0), (9, 4))
    assert np.isnan(user.picture("#pad")).sum() == 20
    assert user.recalls_as(memory, order="sequential").name == "<b>box"
    assert user.text("#verdict").startswith("Recalled <b>box")
    assert user.page.locator("b").count() == 0

    before = [user.picture(canvas) for canvas in ("#pad", "#result")]
    user.reload()
    assert (user.asked, user.names) == (["beforeunload"], memory.names)
    np.testing.assert_array_equal([user.picture(canvas) for canvas in ("#pad", "#result")], before)

    user.click("[aria-label='Forget H']")
    memory.forget("H")
    with user.page.expect_download() as download:
        user.click("#save")
    download.value.save_as(path := tmp_path / "mine.npz")
    assert_same(path, memory)
    user.reload()
    assert user.asked == ["beforeunload"]

    user.click("#new", "#new-dialog .primary")
    user.page.wait_for_selector("#shelf:empty")
    user.choose_files("#open", path)
    assert user.names == memory.names
    user.recalls_as(memory, order="sequential")


def test_the_same_over_the_virtual_board_which_is_then_lost(play, virtual_board, tmp_path):
    port, board = virtual_board()
    memory, bar = Memory(16), np.arange(16).reshape(4, 4) < 4
    memory.store(np.eye(4, dtype=bool), names=["slope"])
    memory.save(path := tmp_path / "board.npz")
    user = play(path, "--on", port, side=4)

    user.click("#clear")
    user.drag((0, 0), (0, 3))
    user.store("bar")
    memory.store(bar, names=["bar"])
    user.drag((3, 0))
    assert user.recalls_as(memory).name == "bar"
    assert f"on the virtual board on {port}" in user.text("#cost")
    user.click("[aria-label='Forget slope']", "#save")
    memory.forget("slope")
    assert_same(path, memory)
    user.choose_files("#open", path)
    user.click("#wipe-half")
    user.recalls_as(memory)

    user.click("#clear")
    user.drag((0, 0), (3, 0))
    user.store("post")
    memory.store(bar.T, names=["post"])
    board.terminate()
    board.wait()
    user.click("[aria-label='Forget bar']")
    assert port in user.message
    assert (user.text("#remedy"), user.names) == ("Use the simulated RTL", ("bar", "post"))
    user.click("#remedy")
    assert user.recalls_as(memory).name == "post"
    assert "simulated RTL" in user.text("#cost")

    user.server.send_signal(signal.SIGHUP if os.name == "posix" else signal.SIGTERM)
    errors = user.server.communicate()[1]
    assert (user.server.returncode, "Traceback" in errors) == (0, False)
    assert_same(errors.split("The unsaved memory is in ")[1].strip(), memory)
    user.click("#recall")
    assert "does not answer" in user.message


def test_files_refusals_rules_and_temperature(play, tmp_path):
    user, memory = play("--on=model"), letters()
    as_image(BOX, scale=7).save(box := tmp_path / "<i>.png")
    user.drop("#pad", box)
    assert np.array_equal(user.picture("#pad"), BOX)

    (torn := tmp_path / "torn.png").write_bytes(box.read_bytes()[:60])
    with (huge := tmp_path / "huge.png").open("wb") as file:
        file.truncate(200 * 2**20)
    for button, file, message in [
        ("#add", torn, "torn.png is damaged"),
        ("#open", box, "<i>.png is damaged, or is not a thresyn memory"),
        ("#load", huge, "The page takes up to 128 MB"),
    ]:
        user.choose_files(button, file)
        assert user.message.startswith(message)
        assert np.array_equal(user.picture("#pad"), BOX)

    user.click("#shelf li:first-child .use")
    user.drag((9, 9))
    near = user.picture("#pad")
    user.store("T too")
    with pytest.raises(StoreError) as refusal:
        memory.store(near, names=["T too"])
    assert (user.message, user.names) == (str(refusal.value), memory.names)
    assert np.array_equal(user.picture("#pad"), near)
    user.click("#remedy")
    assert user.names[-1] == "T too"
    user.click("#undo")

    user.click("#shelf li:nth-child(3) .use")
    assert user.recalls_as(memory).name == "R"
    user.select("#rule", "hebb")
    assert user.text("#verdict").startswith("Stuck in a false memory")
    assert user.recalls_as(letters("hebb")).ending == "extraneous"
    assert user.page.locator("#shelf .unstable").count() == 6

    with user.page.expect_request("**/recall?*") as request:
        user.page.fill("#temperature", "10")
    settle(user.page)
    options = {"temperature": np.linspace(10, 0, 6), "seed": request.value.post_data_json["seed"]}
    user.page.fill("#recall-player input", "3")
    warm = letters("hebb").trace(LETTERS[2], sweeps=1, **options)
    assert np.array_equal(user.picture("#result"), warm.states[3])

    user.drop("#shelf", box)
    assert user.names[-1] == "<i>.png"
    memory.save(path := tmp_path / "letters.npz")
    user.drop("#pad", path)
    assert (user.asked, user.names) == (["confirm"], memory.names)


def test_a_tablet_takes_a_finger_or_the_keyboard(play):
    user = play("--on=model", has_touch=True, viewport={"width": 768, "height": 1024})
    assert user.page.evaluate("document.documentElement.scrollWidth") == 768
    user.click("#clear")
    user.page.tap("#pad", position={"x": 5, "y": 5})
    user.page.focus("#pad")
    for key in ["ArrowDown", "ArrowDown", "Space", "Shift+ArrowRight", "Enter", "Tab"]:
        user.page.keyboard.press(key)
    settle(user.page)
    assert np.argwhere(user.picture("#pad")).tolist() == [[0, 0], [2, 0], [2, 1]]
    assert user.text("#verdict")
    user.reload()
    assert user.asked == ["beforeunload"]  # The drawing is not stored.


def test_a_slow_request_shows_the_servers_progress(play):
    user, held = play("--on=model"), []
    user.page.route("**/progress", lambda route: route.fulfill(json={"tasks": ["Compiling: C++"]}))
    user.page.route("**/recall?*", lambda route: held.append(route))
    user.page.click("#recall")
    user.page.wait_for_selector("#progress:has-text('Compiling: C++')")
    held[0].continue_()
    settle(user.page)
    assert user.text("#verdict").startswith("Recalled R") and not user.page.is_visible("#progress")


def test_the_perceptron_learns_the_example_and_hands_xor_over_on_the_rtl(play):
    user = play("--on=model")
    user.click("#perceptron-tab")
    user.select("#perceptron-on", "sim")
    path = []
    for _ in range(5):
        user.click("#lesson-player .forward")
        path.append(" ".join(user.text(f"#weights li:nth-child({n}) output") for n in (1, 2, 3)))
    assert path == ["-1 0 -1", "0 1 0", "-1 1 -1", "0 2 0", "-1 2 -1"]
    user.click("#lesson-player .forward")
    assert user.text("#lesson") == "The line separates the points"
    assert re.search("cycles, or .*MHz, on the simulated RTL", user.text("#lesson-cost"))

    user.select("#example", "AND")
    user.page.check("[name=class][value='1']")
    side = user.page.locator("#plane").bounding_box()["width"]
    user.page.click("#plane", position={"x": side / 4, "y": side * 3 / 4})  # That makes XNOR.
    user.click("#lesson-player .forward")
    user.page.fill("#lesson-player input", user.page.get_attribute("#lesson-player input", "max"))
    assert user.text("#lesson") == "No line separates these points"
    user.page.click("#hand-over")
    user.page.wait_for_selector("#lesson-player .play:not(.playing)")
    assert user.text("#lesson") == "4 of 4 points right"
    user.reload()
    assert (user.asked, user.text("#lesson")) == (["beforeunload"], "4 of 4 points right")
