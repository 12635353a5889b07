"""The system on a chip, in LiteX. The board and the simulation differ only in clock and baud."""

import logging
from pathlib import Path
from typing import Any

from litex.soc.integration.soc import SoCRegion
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect import wishbone
from migen import ClockSignal, Instance, ResetSignal

CLOCK_HZ = 50_000_000
ROM_BYTES, RAM_BYTES = 40 * 1024, 16 * 1024
ENGINES = {"memory": 0x8000_0000, "network": 0x8001_0000}
"""Each export's name and address. The VexRiscv caches nothing from 0x8000_0000 up."""


class System(SoCCore):
    def __init__(self, platform: Any, clock: Any, baud: int, exports: Path) -> None:
        logging.disable(logging.INFO)  # LiteX would describe each of its steps.
        self.crg = clock
        super().__init__(
            platform,
            CLOCK_HZ,
            cpu_type="vexriscv",
            cpu_variant="standard",
            integrated_rom_size=ROM_BYTES,
            integrated_sram_size=RAM_BYTES,
            uart_baudrate=baud,
            timer_uptime=True,
            with_ctrl=False,
        )
        for name, address in ENGINES.items():
            self.add_engine(exports / f"{name}.v", address)
        self.finalize()

    def add_engine(self, verilog: Path, address: int) -> None:
        """All that it takes to put a `--bus wishbone` export into a LiteX design."""
        bus = wishbone.Interface(data_width=32, addressing="word")
        self.specials += Instance(
            verilog.stem,
            i_clk=ClockSignal(),
            i_rst=ResetSignal(),
            i_wb_cyc_i=bus.cyc,
            i_wb_stb_i=bus.stb,
            i_wb_we_i=bus.we,
            i_wb_adr_i=bus.adr[:2],
            i_wb_sel_i=bus.sel,
            i_wb_dat_i=bus.dat_w,
            o_wb_dat_o=bus.dat_r,
            o_wb_ack_o=bus.ack,
        )
        region = SoCRegion(origin=address, size=16, cached=False)
        self.bus.add_slave(f"{verilog.stem}_port", bus, region)
        self.platform.add_source(str(verilog))
