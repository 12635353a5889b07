import pytest

from thresyn.hdl.lib.ram import Ram
from thresyn.hdl.verilog import to_verilog


@pytest.fixture
def reads(trace):
    """What each (read address, write, write address, write data) reads."""

    def run(ram, rows, **options):
        ports = ram.read_address, ram.write, ram.write_address, ram.write_data
        return trace(ram, ports, [*rows, (0, 0, 0, 0)], ram.read_data, **options)[1:]

    return run


def test_a_read_that_meets_a_write_gives_neither_word(reads):
    ram = Ram(width=8, depth=4, init=[1, 2, 3, 4])
    beside, met, after = reads(ram, [(0, 1, 2, 30), (1, 1, 1, 20), (1, 0, 0, 0)])
    assert (beside, after) == (1, 20)
    assert met not in (2, 20)


def test_any_write_spoils_a_single_port_read(reads):
    ram = Ram(width=8, depth=4, single_port=True, init=[1, 2, 3, 4])
    before, met, after = reads(ram, [(0, 0, 0, 0), (0, 1, 2, 30), (2, 0, 0, 0)])
    assert (before, after) == (1, 30)
    assert met not in (1, 3, 30)


def test_only_single_port_ram_starts_random(reads):
    rows = [(address, 0, 0, 0) for address in range(8)]
    assert reads(Ram(width=16, depth=8), rows) == [0] * 8
    assert len(set(reads(Ram(width=16, depth=8, single_port=True), rows))) == 8


@pytest.mark.parametrize("single_port", [False, True])
def test_each_enable_writes_its_own_share(reads, single_port):
    ram = Ram(width=12, depth=2, enables=3, single_port=single_port, init=[0x111, 0x222])
    rows = [(0, 0b100, 1, 0xABC), (1, 0b010, 0, 0xABC), (0, 0, 0, 0), (1, 0, 0, 0)]
    assert reads(ram, rows)[2:] == [0x1B1, 0xA22]


@pytest.mark.parametrize("write", [0b01, 0b10])
def test_a_single_port_does_not_read_during_any_write(reads, write):
    """Synthesis will not use SPRAM otherwise."""
    ram = Ram(width=8, depth=2, enables=2, single_port=True, init=[1, 2])
    assert reads(ram, [(0, 0, 0, 0), (0, write, 1, 0xFF)], platform=None) == [1, 1]


def test_exported_ram_has_no_junk():
    assert "collided" not in to_verilog(Ram(width=8, depth=4, single_port=True), "ram")
