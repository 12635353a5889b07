"""The parts of the exported files that are the same for every engine."""

from importlib.resources import files
from string import Template


class _Template(Template):
    delimiter = "`"  # C has no use for it, and the benches need no Verilog directive.


def filled(template: str, **values: object) -> str:
    return _Template((files("thresyn.export") / template).read_text()).substitute(values)
