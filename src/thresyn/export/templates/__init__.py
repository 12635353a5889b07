"""The parts of the exported files that are the same for every engine."""

from importlib.resources import files
from string import Template


class _Template(Template):
    delimiter = "`"  # C has no use for it. A Verilog directive doubles it.


def filled(template: str, **values: object) -> str:
    return _Template((files(__name__) / template).read_text()).substitute(values)
