"""The server's guards and actions, without a browser."""

import base64
import io
import json
import socket
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image

from thresyn import Memory
from thresyn.common import progress
from thresyn.letters import LETTERS, NAMES
from thresyn.memory import storing
from thresyn.play.server import Server
from thresyn.play.sites import Sites
from thresyn.play.work import Needs, Workbench

RELEASED = Path(__file__).parents[1] / "data/released"


class Tab:
    def __init__(self, server):
        self.server, self.client, self.memory = server, server.app.test_client(), {"version": -1}
        self.ask("look")
        self.ask("start")

    def ask(self, action, files=(), **arguments):
        """The result, or the error's message."""
        uploads = [(io.BytesIO(data), name) for name, data in files]
        form = {"data": {"arguments": json.dumps(arguments), "files": uploads}}
        address = f"{self.server.address}api/memory/{action}?seen={self.memory['version']}"
        reply = self.client.post(address, **form if files else {"json": arguments}).json
        self.memory = reply.get("memory", self.memory)
        return reply["error"]["message"] if "error" in reply else reply["result"]

    @property
    def names(self):
        return tuple(pattern["name"] for pattern in self.memory["work"]["patterns"])

    def pixels(self, slot):
        return list(base64.b64decode(self.memory["work"]["patterns"][slot]["pixels"]))


@pytest.fixture
def tab(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    with ExitStack() as stack:
        yield lambda path=None, on="model", **build: Tab(
            stack.enter_context(closing(Server(Sites(on, **build), path)))
        )


def png(picture):
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def test_it_listens_on_loopback_alone(tab):
    server = tab().server
    assert server._socket.getsockname() == ("127.0.0.1", urlsplit(server.address).port)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.org"},
        {"Host": "127.0.0.1:1"},
        {"Origin": "http://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_host_or_origin_is_refused(tab, headers):
    page = tab()
    forget = f"{page.server.address}api/memory/forget?seen={page.memory['version']}"
    assert page.client.post(forget, json={"slot": 0}, headers=headers).status_code == 403
    assert page.client.get(page.server.address, headers=headers).status_code == 403
    page.ask("look")
    assert page.names == tuple(NAMES)


def test_only_the_whole_address_and_the_pages_own_actions_answer(tab):
    page = tab()
    address = page.server.address
    assert page.client.get(address).status_code == 200
    for wrong in (address.rsplit("/", 2)[0], f"{address}server.py"):
        assert page.client.get(wrong).status_code == 404
    assert page.client.post(f"{address}api/memory/_load", json={}).status_code == 404
    for arguments in ({"files": ["m.npz"]}, {"colour": 1}, [1]):
        assert page.client.post(f"{address}api/memory/open", json=arguments).status_code == 400


def test_a_tab_that_is_out_of_date_changes_nothing(tab):
    first = tab()
    second = Tab(first.server)
    first.ask("forget", slot=0)
    assert "Another tab" in second.ask("forget", slot=0)
    assert second.names == tuple(NAMES[1:])


def test_an_oversized_file_is_refused_in_the_apis_words(tab, monkeypatch):
    page = tab()
    monkeypatch.setattr("thresyn.io.pictures.MAX_PIXELS", 10_000)
    files = [("big.png", png(Image.new("L", (200, 200))))]
    assert page.ask("store_files", files) == "big.png has more than 10,000 pixels. Shrink it."
    page.server.app.config["MAX_CONTENT_LENGTH"] = 100
    reply = page.client.post(f"{page.server.address}api/memory/open", data={"arguments": "x" * 200})
    assert (reply.status_code, "takes up to" in reply.text) == (413, True)


def test_files_of_one_name_are_both_stored_and_no_folder_is_named(tab):
    page = tab()
    page.ask("new", side=10)
    files = [("a/x.png", png(Image.fromarray(~letter))) for letter in LETTERS[:2]]
    assert page.ask("store_files", files) == {"notes": []}
    assert page.names == ("x.png", "x.png (2)")
    assert page.ask("store_files", files) == "The memory holds these already."
    assert page.ask("drop", [("..", b"")]).startswith("Cannot take the file '..'")


@pytest.mark.parametrize("kind", ["perceptron", "hebb", "graded-hebb", "prototypes"])
def test_each_kind_of_file_is_recalled_added_to_and_saved_as_by_the_api(tab, tmp_path, kind):
    (path := tmp_path / "m.npz").write_bytes((RELEASED / f"memory-{kind}.npz").read_bytes())
    page, memory = tab(path), Memory.load(path)
    probe = np.array(page.pixels(0))
    result, expected = page.ask("recall", pixels=probe.tolist()), memory.recall(probe / 255)
    assert (result["ending"], result["pattern"]) == (expected.ending, expected.pattern)

    new = np.random.default_rng(5).random(memory.inputs) < 0.5
    assert page.ask("store", pixels=(255 * new).tolist(), name="new") is None
    assert page.ask("save") is None
    saved = Memory.load(path)
    assert (saved.names, saved.rule) == ((*memory.names, "new"), memory.rule)
    if kind != "prototypes":
        memory.store(new, memory.rule)
        assert np.array_equal(saved.thresholds, memory.thresholds)


@pytest.mark.parametrize("rule", ["hebb", "pseudo-inverse", "storkey", "prototype"])
def test_a_change_of_rule_learns_again_and_can_be_undone(tab, rule):
    page, memory = tab(), Memory(100)
    before = page.ask("neuron", neuron=3)
    page.ask("learn_by", rule=rule)
    memory.store(LETTERS, rule)
    assert page.ask("neuron", neuron=3)["values"] == memory.thresholds[3].tolist()
    page.ask("undo")
    assert (page.ask("neuron", neuron=3), page.memory["work"]["unsaved"]) == (before, False)


def test_a_grey_result_is_ink_and_paper_whatever_the_memorys_coding(tab, tmp_path):
    memory = Memory(4, graded=True, gain=np.inf)
    memory.store([1, 1, 1, -1], "hebb")
    memory.save(path := tmp_path / "m.npz")
    assert tab(path).ask("recall", pixels=[255] * 4)["changes"] == [[[3], [0]]]


def test_saving_loses_no_change_that_something_else_made(tab, tmp_path):
    Memory(16).save(path := tmp_path / "m.npz")
    page = tab(path)
    page.ask("store", pixels=[255] * 8 + [0] * 8)
    assert page.ask("save") is None
    page.ask("undo")
    assert page.memory["work"]["unsaved"]
    Memory(9).save(path)
    assert "has changed since it was loaded" in page.ask("save")
    page.ask("new", side=4)
    assert "no file of its own" in page.ask("save")
    assert Memory.load(path).neurons == 9


def test_a_task_shows_its_progress_and_stopping_it_changes_nothing(tab, monkeypatch):
    page, seen = tab(), []
    before = page.ask("neuron", neuron=3)

    def measure(*arguments):
        with progress.task("Measuring") as update:
            update("half")
            seen.append(page.server.tasks.running)
            page.server.tasks.stop()
            update("all")

    monkeypatch.setattr(storing, "measure", measure)
    assert page.ask("store", pixels=[255] * 50 + [0] * 50).startswith("Stopped")
    assert (seen, page.names) == ([("Measuring: half",)], tuple(NAMES))
    assert page.ask("recall", pixels=page.pixels(1))["pattern"] == 1
    assert page.ask("neuron", neuron=3) == before


@pytest.mark.parametrize("preset", ["trials", "pictures", "fast"])
def test_any_build_starts_with_something_to_recall(tab, preset):
    page = tab(board="icebreaker", preset=preset)
    assert len(page.names) > 1
    assert page.ask("recall", pixels=page.pixels(1))["pattern"] == 1


def test_a_board_starts_from_what_it_holds_and_keeps_it_through_a_refusal(tab, virtual_board):
    port, _ = virtual_board()
    with Memory(16, on=port) as memory:
        memory.store(np.arange(16) < [[8], [9]], "hebb", names=["eight", "nine"])
        thresholds = memory.thresholds
    page = tab(on=port)
    assert page.names == ("eight", "nine")
    assert "differ in just one bit" in page.ask("learn_by", rule="perceptron")
    page.server.close()
    with Memory.attach(port) as memory:
        assert np.array_equal(memory.thresholds, thresholds)


def test_a_time_is_claimed_only_for_a_boards_own_build():
    bench = Workbench(Sites("sim"))
    small, large = (bench.site(Needs(size=size, count=7, bits=8)) for size in (100, 4096))
    assert small.config.temperature and small.clock_mhz
    assert (large.board, large.clock_mhz) == (None, None)


def test_the_command_refuses_at_once_what_cannot_work(thresyn_cli):
    Memory(144).save("big.npz")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, message in [
            (["nothing.npz"], "Cannot read nothing.npz"),
            (["big.npz", "--board=icebreaker", "--preset=trials"], "this build holds 64"),
            (["--board=abacus"], "There is no board"),
            ([f"--port={taken.getsockname()[1]}"], "Cannot listen on port"),
        ]:
            status, out, errors = thresyn_cli("play", "--no-browser", *arguments)
            assert (status, out, message in errors) == (1, "", True), errors
