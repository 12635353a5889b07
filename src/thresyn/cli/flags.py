"""Spells the parameters that a library's message names as command-line flags."""

import re
from collections.abc import Container

from thresyn.common.errors import OPTION


def with_flags(message: str, own: Container[str] = ()) -> str:
    """`message`, with each `option` as a flag. `own` has the running command's parameters."""

    def flag(found: re.Match[str]) -> str:
        name, value = found.groups()
        if name not in own and _is_configuration_field(name):
            return f"--set {name}={value.lower()}"
        name = name.replace("_", "-")
        bare = {"...": f"--{name}", "True": f"--{name}", "False": f"--no-{name}"}
        return bare.get(value, f"--{name} {value}")

    return OPTION.sub(flag, message)


def _is_configuration_field(name: str) -> bool:
    # Imported late, since they load numpy.
    from thresyn.model.array.config import ArrayConfig
    from thresyn.model.layers.config import LayersConfig

    return name in ArrayConfig.__dataclass_fields__ | LayersConfig.__dataclass_fields__
