"""Ethernet builds, as far as the tools' inputs and reports."""

import json
import re

import pytest

from thresyn.boards.build import prepare
from thresyn.boards.catalog import BOARDS
from thresyn.boards.design import plan_design, slowed
from thresyn.boards.timing import timed_domains
from thresyn.common.errors import ToolError
from thresyn.model.array.config import ArrayConfig
from thresyn.model.ethernet import EthernetConfig

TINY = ArrayConfig(neurons=4, lanes=1, patterns=2)
ECPIX = BOARDS["ecpix5-85f"]


def test_every_address_is_link_local():
    presets = [each for board in BOARDS.values() for each in board.presets.values()]
    assert [each.ethernet.ip.is_link_local for each in presets if each.ethernet] == [True] * 3


@pytest.mark.parametrize("name", ["colorlight-5a-75b", "ecpix5-85f"])
def test_the_pins_are_those_of_amaranth_boards(name):
    theirs = {
        each.name.replace("ctrl", "ctl").replace("rst", "rst_n"): " ".join(each.ios[0].names)
        for each in BOARDS[name].new_platform().lookup("eth_rgmii").ios
        if each.name not in ("mdc", "mdio")
    }
    assert BOARDS[name].phy.pins == theirs


def test_the_address_and_the_phy_s_clock_reach_the_tools():
    design = plan_design(ECPIX, TINY, 100, ethernet=EthernetConfig(address="169.254.1.3"))
    assert slowed(design, 90).ethernet == design.ethernet
    files = prepare(design)[0].files
    assert f"'d{0xA9FE0103}" in files["liteeth_stack.v"]
    assert not re.search(r"\d\d:\d\d:\d\d", files["liteeth_mac.v"]), "It would change the build ID."
    assert re.search(r'FREQUENCY PORT "\w*rx_clk\w*" 125000000', files["thresyn.lpf"])


def test_each_clock_is_timed_by_itself(tmp_path):
    def timed(*nets):
        fmax = {k: {"constraint": net[0], "achieved": net[1]} for k, net in enumerate(nets)}
        (tmp_path / "report.json").write_text(json.dumps({"fmax": fmax, "utilization": {}}))
        clocks = plan_design(ECPIX, TINY, 100, ethernet=EthernetConfig()).clocks_mhz
        return {each.name: each.headroom for each in timed_domains(tmp_path, clocks)}

    assert timed((40, 50), (125, 100), (100.01, 110)) == {
        "engine": 1.1,
        "network": 1.25,
        "RGMII": 0.8,
    }
    with pytest.raises(ToolError, match="did not time the RGMII clock"):
        timed((40, 50), (100, 110))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--board=icebreaker", "--address=169.254.1.3"], "needs a board's `ethernet` preset"),
        (["--board=ecpix5-85f", "--address=169.254.1"], "not '169.254.1'"),
        (["--board=ecpix5-85f", "--address=224.0.0.1"], "one host's"),
        (["--board=ecpix5-85f", "--address=169.254.255.255"], "one host's"),
        (["--board=ecpix5-85f", "--neurons=768", "--bits=16"], "Ethernet frame holds 1,456"),
    ],
)
def test_what_cannot_work_is_refused_before_any_tool_runs(thresyn_cli, options, message):
    status, _, error = thresyn_cli("build", *options)
    assert (status, message in error) == (1, True), error
