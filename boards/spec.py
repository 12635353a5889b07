"""How a board and its builds are described."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from thresyn.common.errors import InputError
from thresyn.model.config import EngineConfig
from thresyn.model.ethernet import EthernetConfig, RgmiiDelays


@dataclass(frozen=True, kw_only=True)
class Preset:
    config: EngineConfig
    clock_mhz: float
    seed: int = 1
    """The first placement seed to try."""
    ethernet: EthernetConfig | None = None


@dataclass(frozen=True, kw_only=True)
class Rgmii:
    """How a Gigabit Ethernet PHY is wired to an ECP5."""

    pins: Mapping[str, str]
    """The package pins for each of `RGMII_PINS`."""
    delays: RgmiiDelays
    pulled_up: tuple[str, ...] = ()
    """Pins that the PHY reads as its settings when it is reset."""


@dataclass(frozen=True, kw_only=True)
class Part:
    """What an FPGA has room for."""

    family: str
    logic: int
    block_rams: int
    multipliers: int
    sprams: int = 0


@dataclass(frozen=True, kw_only=True)
class Board:
    name: str
    platform: Any
    """An Amaranth platform class, or its name as `module:Class`. It needs a default clock."""
    part: Part | None = None
    """Without this, only place and route finds out that a design is too large."""
    presets: Mapping[str, Preset] = field(default_factory=dict)
    baud: int = 3_000_000
    """The most that its bridge may take. The host finds out what it really does."""
    leds: Mapping[str, int] = field(default_factory=dict)
    """The number of the `led` that shows each of alive, busy and error. They may share one."""
    held_high: tuple[tuple[str, str], ...] = ()
    """Pins that every design must drive high, each as the platform's resource and subsignal."""
    phy: Rgmii | None = None
    usb_id: tuple[int, int] | None = None
    """Of the bridge that carries its UART."""
    programmer_usb_id: tuple[int, int] | None = None
    """Of a programmer that is a device of its own. It is never searched for a UART."""
    to_ram: tuple[str, ...] | None = None
    """The programmer's command, which takes the bitstream's path after it."""
    to_flash: tuple[str, ...] | None = None

    def new_platform(self) -> Any:
        if not isinstance(self.platform, str):
            return self.platform()
        module, _, name = self.platform.partition(":")
        try:
            return getattr(import_module(module), name)()
        except (ImportError, AttributeError, TypeError, ValueError) as error:
            raise InputError(
                f"Cannot load the platform {self.platform!r}: {error}. Give it as module:Class."
            ) from None

    def preset(self, name: str | None = None, engine: str | None = None) -> Preset:
        """The preset called `name`, or else the default build of `engine`, or of the array."""
        offered = [
            k for k, preset in self.presets.items() if engine in (None, preset.config.engine)
        ]
        if not offered:
            raise InputError(f"{self.name} has no build of the {engine} engine.")
        if name is not None and name not in offered:
            kind = "" if engine is None else f" for the {engine} engine"
            raise InputError(
                f"{self.name} has no preset {name!r}{kind}. It has: {', '.join(offered)}."
            )
        return self.presets[name or offered[0]]
