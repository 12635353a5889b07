"""The FuseSoC core file of an exported engine."""

from thresyn.export.description import Description
from thresyn.export.templates import filled

BENCH_FILES = """\
  bench:
    files:
      - {name}_tb.v: {{file_type: verilogSource}}
      - {name}_vectors.hex: {{file_type: user, copyto: {name}_vectors.hex}}
"""
BENCH_TARGET = """\
  sim:
    filesets: [rtl, bench]
    toplevel: {name}_tb
    flow: sim
    flow_options: {{tool: icarus}}"""


def core_file(description: Description, *, bench: bool) -> str:
    name = description["module"]
    return filled(
        "fusesoc.core",
        name=name,
        bench_files=BENCH_FILES.format(name=name) * bench,
        bench_target=BENCH_TARGET.format(name=name) * bench,
        **{key: description[key] for key in ("thresyn", "engine", "bus")},
    )
