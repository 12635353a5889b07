"""Compiles the firmware, with the RISC-V compiler and linker in the ziglang package."""

import struct
import sys
from pathlib import Path

import numpy as np
from litex.soc.integration import export

from examples.soc.system import ROM_BYTES, System
from thresyn.common import progress
from thresyn.common.tools import run_tool

SOURCES = Path(__file__).with_name("firmware")
ZIG = (sys.executable, "-m", "ziglang")
TARGET = ("-target", "riscv32-freestanding-none", "-mcpu=generic_rv32+m")
FLAGS = ("-std=c99", "-O2", "-g0", "-Wall", "-Wextra", "-Werror", "-fomit-frame-pointer")
LOADED = 1
"""ELF's PT_LOAD."""


def compile_firmware(system: System, folder: Path) -> list[int]:
    """The ROM's words. No library is linked, so any use of floating point would fail to link."""
    registers = export.get_csr_header(system.csr_regions, {}, with_access_functions=False)
    (folder / "csr.h").write_text(registers)
    (folder / "mem.h").write_text(export.get_mem_header(system.mem_regions))
    (folder / "regions.ld").write_text(export.get_linker_regions(system.mem_regions))
    sources = sorted(SOURCES.glob("*.[cS]"))
    with progress.task("Compiling the firmware"):
        for source in sources:
            flags = FLAGS if source.suffix == ".c" else ()
            command = [
                *ZIG,
                "cc",
                *TARGET,
                *flags,
                "-I.",
                "-c",
                str(source),
                "-o",
                f"{source.stem}.o",
            ]
            run_tool("The C compiler", command, folder, caches=True)
        objects = [f"{source.stem}.o" for source in sources]
        link = [*ZIG, "ld.lld", "-T", str(SOURCES / "link.ld"), *objects]
        run_tool("The linker", [*link, "-o", "firmware.elf"], folder, caches=True)
    return np.frombuffer(_image((folder / "firmware.elf").read_bytes()), "<u4").tolist()


def _image(elf: bytes) -> bytes:
    """The segments of a 32-bit ELF file, each at its load address.

    The linker's own binary output would put the variables' initial values in the RAM.
    """
    table, entry_size, entries = struct.unpack_from("<28xI10xHH", elf)
    image = bytearray(ROM_BYTES)
    for entry in range(table, table + entries * entry_size, entry_size):
        kind, offset, _, address, size = struct.unpack_from("<5I", elf, entry)
        if kind == LOADED:
            image[address : address + size] = elf[offset : offset + size]
    return bytes(image)
