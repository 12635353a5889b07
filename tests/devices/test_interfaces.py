"""`doctor` judges the host's network from its list of interfaces, which is made up here."""

import socket
from types import SimpleNamespace

import pytest


@pytest.fixture
def finding(thresyn_cli, monkeypatch):
    """Its word on Ethernet, given each interface's address, whether it is up, and its speed."""

    def finding(interfaces, *options):
        addresses, states = {}, {}
        for name, (address, up, speed) in interfaces.items():
            mask = "255.255.0.0"
            addresses[name] = [
                SimpleNamespace(family=socket.AF_INET, address=address, netmask=mask)
            ]
            states[name] = SimpleNamespace(isup=up, speed=speed)
        monkeypatch.setattr("psutil.net_if_addrs", lambda: addresses)
        monkeypatch.setattr("psutil.net_if_stats", lambda: states)
        monkeypatch.setattr("thresyn.devices.doctor.candidate_ports", list)
        monkeypatch.setattr("socket.socket", None)
        findings = thresyn_cli("doctor", "--json", *options)[1]["findings"]
        found = [each for each in findings if each["subject"] == "Ethernet"]
        return [f"{each['status']}: {each['detail']}" for each in found]

    return finding


WIFI, CABLE = {"wlan0": ("192.168.1.5", True, 0)}, {"eth0": ("169.254.3.4", True, 1000)}


@pytest.mark.parametrize(
    ("interfaces", "expected"),
    [
        (WIFI | CABLE, "ok: eth0 has 169.254.3.4/16"),
        (WIFI, "problem: No network interface is on the same network as 169.254.10.2. Set the"),
        ({"eth0": ("169.254.3.4", False, 0)}, "problem: eth0: no connection"),
        ({"eth0": ("169.254.3.4", True, 100)}, "problem: eth0 runs at 100 Mb/s"),
        ({"eth0": ("169.254.10.2", True, 1000)}, "problem: eth0 has the board's own address"),
        (CABLE | {"eth1": ("169.254.9.9", True, 0)}, "problem: eth0 and eth1 are each"),
    ],
)
def test_what_an_ethernet_build_needs(finding, interfaces, expected):
    (found,) = finding(interfaces, "--board=ecpix5-85f")
    assert found.startswith(expected)


def test_only_an_ethernet_build_needs_it(finding):
    colorlight = "--board=colorlight-5a-75b"
    assert finding(WIFI, "--board=icebreaker") == []
    assert finding(WIFI)[0].startswith("note")
    assert finding(WIFI, colorlight)[0].startswith("note")
    assert finding(WIFI, colorlight, "--preset=ethernet")[0].startswith("problem")
    assert finding(WIFI, "--board=ecpix5-85f", "--address=192.168.1.9")[0].startswith("ok")
