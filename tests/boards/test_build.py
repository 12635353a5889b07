import json
import re
import runpy
import stat
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

from thresyn import InputError, Memory, ToolError
from thresyn.boards.build import build, prepare
from thresyn.boards.catalog import BOARDS
from thresyn.boards.design import plan_design
from thresyn.boards.floorplan import ram_sites
from thresyn.boards.gates import bitstream_pins
from thresyn.common import progress
from thresyn.model.array.config import ArrayConfig
from thresyn.preload import contents_for

BENCH = Path(__file__).parents[2] / "bench"
TINY = ArrayConfig(neurons=8, lanes=2, patterns=16, threshold_bits=4)


def test_a_bitstream_learns_and_recalls_through_its_pins(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    check_gates = runpy.run_path(BENCH / "gates.py")["check_gates"]
    memory = Memory(7, 4)
    memory.store(np.eye(2, 7, dtype=bool), "hebb")
    memory.save(tmp_path / "m.npz")
    contents = contents_for(TINY, tmp_path / "m.npz")
    design = plan_design(BOARDS["icebreaker"], TINY, 12, contents=contents, spram=False)
    built = build(design)
    assert built.fmax_mhz > design.clock_mhz == 12
    assert built.resources["block RAM"][0] > 0
    assert build(design) == built
    assert check_gates(design, bitstream_pins(built, tmp_path)) > 150


@pytest.mark.parametrize("name", BOARDS)
def test_every_preset_is_possible_and_every_board_elaborates(name):
    board = BOARDS[name]
    for preset in board.presets.values():
        design = plan_design(board, preset.config, preset.clock_mhz, ethernet=preset.ethernet)
        assert design.clock_mhz == pytest.approx(preset.clock_mhz, rel=0.002)
    plan, _ = prepare(plan_design(board, TINY, board.preset().clock_mhz))
    assert "PLL" in plan.files["thresyn.il"]


def test_a_design_that_cannot_fit_is_refused_with_what_would(thresyn_cli):
    status, _, error = thresyn_cli("build", "--board=icebreaker", "--neurons=200")
    assert status == 1
    assert "block RAMs of the 30" in error
    neurons = int(error.split("neurons=")[1].split(",")[0].rstrip(".\n"))
    config = BOARDS["icebreaker"].preset().config
    plan_design(BOARDS["icebreaker"], config.changed(neurons=neurons), 24)
    with pytest.raises(InputError, match="does not fit"):
        plan_design(BOARDS["icebreaker"], config.changed(neurons=neurons + 1), 24)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--board"),
        (["--board=icebreaker", "--preset=huge"], "no preset 'huge'"),
        (["--board=icebreaker", "--clock=5"], "cannot run below 12"),
        (["--board=icebreaker", "--clock=nan"], "clock must be"),
        (["--board=icebreaker", "--clock=20", "--baud=3000000"], "cannot make 3,000,000 baud"),
        (["--board=icebreaker", "--uart-pins=6"], "two pin names"),
        (["--board=icebreaker", "--set=colour=1"], "has no 'colour'"),
        (["--board=icebreaker", "--set=single_port=true", "--load=m.npz"], "blank at power-up"),
        (["--board=icebreaker", "--neurons=4", "--load=m.npz"], "holds 4"),
        (["--board=icebreaker", "--load=m.npz", "-o", "m.npz"], "one of the inputs"),
        (["--platform=no_such_module:Platform"], "Cannot load the platform"),
    ],
)
def test_bad_options(thresyn_cli, options, message):
    Memory(9).save("m.npz")
    status, _, error = thresyn_cli("build", *options)
    assert status == 1
    assert message in error


@pytest.fixture
def fake_tool(tmp_path, monkeypatch):
    """Points one of the tools' variables at a shell script."""
    monkeypatch.setenv("THRESYN_CACHE", str(tmp_path / "cache"))

    def install(variable, script):
        (path := tmp_path / variable.lower()).write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(stat.S_IRWXU)
        monkeypatch.setenv(variable, str(path))

    return install


def reaching(mhz, used=None):
    """A place and route that notes each run."""
    report = json.dumps(
        {"fmax": {"clk": {"achieved": mhz, "constraint": 24}}, "utilization": used or {}}
    )
    return f'echo \'{report}\' > report.json; echo "$*" >> "$THRESYN_CACHE/runs"'


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (reaching(20.5), r"misses timing.*20\.5 MHz"),
        ("echo 'Info: ICESTORM_LC: 6756/ 5280 127%'; exit 1", "does not fit.*6,756"),
    ],
)
def test_missed_timing_and_a_full_part_fail_the_build(fake_tool, script, message):
    fake_tool("YOSYS", "true")
    fake_tool("NEXTPNR_ICE40", script)
    with pytest.raises(ToolError, match=message):
        build(plan_design(BOARDS["icebreaker"], TINY, 24))


def routing(*left):
    return "; ".join(f"echo 'Info:  9000 |  61 39 |  7 2 |  {each}|  1.0  2.0|'" for each in left)


def test_a_router_that_stalls_is_followed_and_then_stopped(fake_tool):
    fake_tool("YOSYS", "true")
    stuck = f"while :; do {routing(4100, 4000)}; done"
    fake_tool("NEXTPNR_ICE40", f"echo 'ICESTORM_LC: 5016/ 5280 95%'; {routing(9000)}; {stuck}")
    shown = []
    with (
        progress.watching(lambda title: nullcontext(shown.append)),
        pytest.raises(ToolError, match=r"stalled with 4,000 .* 95% .* fewer lanes"),
    ):
        build(plan_design(BOARDS["icebreaker"], TINY, 24))
    assert shown[0] == "routing, 9,000 connections left"


def test_a_slow_router_is_left_to_finish(fake_tool):
    fake_tool("YOSYS", "true")
    fake_tool("NEXTPNR_ICE40", f"{routing(*[900] * 100, *[899] * 100, 0)}; {reaching(30)}")
    fake_tool("ICEPACK", "echo bits > thresyn.bin")
    assert build(plan_design(BOARDS["icebreaker"], TINY, 24)).fmax_mhz == 30


@pytest.mark.parametrize(
    ("line", "placer", "sites"),
    [
        ("DP16KD: 20/ 56 35%", "static", [None, None]),
        ("DP16KD: 51/ 56 91%", "static", ["X6/Y25/EBR1", "X4/Y25/EBR0"]),
        ("TRELLIS_COMB: 20672/ 24288 85%", "heap", ["X6/Y25/EBR1", "X4/Y25/EBR0"]),
        ("iter=999 steplen=2", "heap", ["X6/Y25/EBR1", "X4/Y25/EBR0"]),
    ],
)
def test_the_static_placer_is_helped_where_it_would_never_end(fake_tool, line, placer, sites):
    rams = {name: {"type": "DP16KD", "attributes": {}} for name in ("lanes_100", "lanes_18")}
    fake_tool("YOSYS", f"echo '{json.dumps({'modules': {'top': {'cells': rams}}})}' > thresyn.json")
    fake_tool("NEXTPNR_ECP5", f"echo \"$2\" > placer; echo '{line}'; {reaching(30)}")
    fake_tool("ECPPACK", "cp placer thresyn.bit")
    bitstream = build(plan_design(BOARDS["ulx3s-12f"], TINY, 25)).bitstream
    assert bitstream.read_text() == f"{placer}\n"
    placed = json.loads(bitstream.with_suffix(".json").read_text())["modules"]["top"]["cells"]
    assert [cell["attributes"].get("BEL") for cell in placed.values()] == sites


def test_every_block_ram_of_a_part_has_a_site():
    for board in BOARDS.values():
        if board.part.family == "ecp5":
            assert len(set(ram_sites(board.new_platform().device))) >= board.part.block_rams


def test_a_presets_clock_gives_way_and_a_chosen_one_does_not(thresyn_cli, fake_tool, tmp_path):
    fake_tool("YOSYS", "true")
    fake_tool("NEXTPNR_ICE40", reaching(35))
    fake_tool("ICEPACK", "echo bits > thresyn.bin")
    options = ["build", "--board=icebreaker", "--neurons=2", "--seed=1", "--json"]
    for _ in range(2):
        built = thresyn_cli(*options)[1]
        assert (built["clock_mhz"], built["baud"]) == (32.25, 8_000_000)
    assert len((tmp_path / "cache/runs").read_text().splitlines()) == 2

    status, _, error = thresyn_cli(*options, "--clock=36")
    assert (status, "misses timing" in error) == (1, True)
    runs = (tmp_path / "cache/runs").read_text().splitlines()
    assert [run.split()[-1] for run in runs[2:]] == ["1", "2", "3"]


def test_a_platform_and_pins_of_ones_own(thresyn_cli, fake_tool, tmp_path):
    (tmp_path / "my_board.py").write_text(
        "from amaranth_boards.ice40_hx8k_b_evn import ICE40HX8KBEVNPlatform as Mine\n"
    )
    fake_tool("YOSYS", "cat thresyn.pcf; grep -o -m1 SB_PLL40_CORE thresyn.il; exit 1")
    options = ["--platform=my_board:Mine", "--uart-pins=B1,B2", "--clock=24", "--neurons=2"]
    error = thresyn_cli("build", *options)[2]
    assert all(text in error for text in ("rx__io B1", "tx__io B2", "SB_PLL40_CORE"))


def test_programming(thresyn_cli, fake_tool, tmp_path, monkeypatch):
    (bitstream := tmp_path / "-a b.bit").write_bytes(b"bits")
    monkeypatch.setenv("OPENFPGALOADER", "no-such-loader")
    assert "apt install openfpgaloader" in thresyn_cli("program", "--board=ulx3s-12f")[2]
    fake_tool("OPENFPGALOADER", 'printf "%s|" "$@" > arguments')
    for options, flags in (([], ""), (["--flash"], "-f|")):
        assert thresyn_cli("program", bitstream, "--board=ulx3s-12f", *options)[0] == 0
        assert (tmp_path / "arguments").read_text() == f"-b|ulx3s|{flags}{bitstream}|"
    assert "not a .bin file" in thresyn_cli("program", bitstream, "--board=icebreaker")[2]
    fake_tool("OPENFPGALOADER", "echo unable to open ftdi device; exit 1")
    status, _, error = thresyn_cli("program", bitstream, "--board=ulx3s-12f")
    assert (status, "unable to open ftdi device" in error) == (1, True)


def test_the_build_id_covers_the_link_and_is_what_the_board_announces(monkeypatch):
    design = plan_design(BOARDS["icebreaker"], TINY, 12)
    plan, build_id = prepare(design)
    assert f"{build_id:032b}{design.link.clock_hz:032b}" in plan.files["thresyn.il"]
    assert prepare(design)[1] == build_id
    monkeypatch.setattr("thresyn.hdl.link.heartbeat.BUSY_FRAME", b"\1" * 9 + b"\0")
    assert prepare(design)[1] != build_id


@pytest.mark.parametrize(
    ("name", "pins"),
    [
        ("colorlight-5a-75b", {"clk25_0": "P6", "uart_0__rx": "M13", "uart_0__tx": "P11"}),
        ("colorlight-5a-75b-r8", {"clk25_0": "P6", "uart_0__rx": "R7", "uart_0__tx": "T6"}),
        ("ulx3s-12f", {"held_high_0": "L2"}),
    ],
)
def test_pins(name, pins):
    plan, _ = prepare(plan_design(BOARDS[name], TINY, 75))
    placed = re.findall(r'LOCATE COMP "(\w+)__io" SITE "(\w+)"', plan.files["thresyn.lpf"])
    assert pins.items() <= set(placed)


DELAYS = """
(CELL (CELLTYPE "top") (INSTANCE )
  (INTERCONNECT dsp/O_0 add/I0 (9:9:2000) (9:9:2000))
  (INTERCONNECT dsp/O_0 sum/I0 (9:9:500) (9:9:500))
  (INTERCONNECT add/O sum/I1 (9:9:{0}) (9:9:{0})))
(CELL (CELLTYPE "ICESTORM_DSP") (INSTANCE dsp) (IOPATH CLK O_0 (9:9:100) (9:9:100)))
(CELL (CELLTYPE "ICESTORM_LC") (INSTANCE add) (IOPATH I0 O (9:9:1000) (9:9:1000)))
(CELL (CELLTYPE "ICESTORM_LC") (INSTANCE sum)
  (SETUPHOLD (posedge I0) (posedge CLK) (9:9:1000) (0:0:0))
  (SETUPHOLD (posedge I1) (posedge CLK) (9:9:1000) (0:0:0)))
"""


@pytest.mark.parametrize(("wire_ps", "message"), [(25_400, "reaches 29.9 MHz"), (9000, "33.9 MHz")])
def test_an_ice40_dsp_takes_4_ns_on_the_paths_from_it(
    thresyn_cli, fake_tool, tmp_path, wire_ps, message
):
    (tmp_path / "delays.sdf").write_text(DELAYS.format(wire_ps))
    dsps = {"ICESTORM_DSP": {"used": 7, "available": 8}}
    fake_tool("YOSYS", "true")
    fake_tool("NEXTPNR_ICE40", f"{reaching(33.9, dsps)}; cp '{tmp_path}/delays.sdf' .")
    fake_tool("ICEPACK", "echo bits > thresyn.bin")
    status, out, error = thresyn_cli("build", "--board=icebreaker", "--preset=layers", "--clock=33")
    assert (status, message in out + error) == (int(wire_ps > 9000), True)


def test_a_gowin_build_says_what_is_not_timed(thresyn_cli, fake_tool):
    fake_tool("YOSYS", "true")
    fake_tool("NEXTPNR_GOWIN", reaching(100))
    fake_tool("GOWIN_PACK", "echo bits > thresyn.fs")
    out = thresyn_cli("build", "--board=tang-nano-9k", "--neurons=2")[1]
    assert re.search("Not timed.*port B", out)
