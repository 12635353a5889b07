"""The supported boards. Adding one is one entry here."""

from dataclasses import replace
from typing import Any

from thresyn.boards.layer_presets import LAYER_PRESETS
from thresyn.boards.spec import Board, Part, Preset, Rgmii
from thresyn.common.errors import InputError
from thresyn.model.array.config import ArrayConfig
from thresyn.model.ethernet import EthernetConfig, RgmiiDelays

FT2232H, FT231X, ICELINK = (0x0403, 0x6010), (0x0403, 0x6015), (0x1D50, 0x602B)
FT232H = (0x0403, 0x6014)

UP5K = Part(family="ice40", logic=5280, block_rams=30, multipliers=8, sprams=4)
ECP5_12F = Part(family="ecp5", logic=12_144, block_rams=32, multipliers=28)
ECP5_25F = Part(family="ecp5", logic=24_288, block_rams=56, multipliers=28)
ECP5_45F = Part(family="ecp5", logic=43_848, block_rams=108, multipliers=72)
ECP5_85F = Part(family="ecp5", logic=83_640, block_rams=208, multipliers=156)
GW1NR_9 = Part(family="gowin", logic=8640, block_rams=26, multipliers=20)


def _array(clock_mhz: float, *, seed: int = 1, **parameters: Any) -> Preset:
    return Preset(config=ArrayConfig(**parameters), clock_mhz=clock_mhz, seed=seed)


def _ecp5(clock_mhz: float, **parameters: Any) -> Preset:
    """The block RAM's output takes half the cycle, so it has a register to itself."""
    return _array(clock_mhz, read_latency=2, **parameters)


def _ethernet(clock_mhz: float, *, window: int, **parameters: Any) -> Preset:
    return replace(_ecp5(clock_mhz, **parameters), ethernet=EthernetConfig(window=window))


def _rgmii(tx: str, rx: str, **reset: str) -> dict[str, str]:
    """Each direction's pins are its clock, its control and its four data bits."""
    names = [f"{side}_{part}" for side in ("tx", "rx") for part in ("clk", "ctl", "data")]
    return dict(zip(names, [*tx.split(" ", 2), *rx.split(" ", 2)], strict=True)) | reset


_PICTURES = {"inputs": 28 * 28, "patterns": 1, "prototypes_only": True}
_ICEBREAKER_PRESETS = {
    "default": _array(42, neurons=100, lanes=20, sums_in_ram=8),
    "fast": _array(
        45, seed=2, neurons=100, threshold_bits=4, lanes=34, sums_in_ram=16, patterns=32
    ),
    "trials": _array(39, neurons=64, lanes=8, sums_in_ram=8, trials=True),
    "graded": _array(36, neurons=64, lanes=6, sums_in_ram=6, patterns=62, graded=True),
    # Eight lanes are as wide as the four SPRAMs. With 320 neurons the part is too full to route.
    "large": _array(42, neurons=256, lanes=8, sums_in_ram=8, single_port=True),
    "pictures": _array(39, neurons=160, lanes=8, sums_in_ram=8, single_port=True, **_PICTURES),
}
_FULL = {"trials": True, "temperature": True}
_ROOMY = {"patterns": 256, **_FULL}
_85F_PRESETS = {
    "default": _ecp5(96.875, neurons=256, columns=2, **_ROOMY),
    "fast": _ecp5(106.25, neurons=256, threshold_bits=4, columns=4),
    "graded": _ecp5(100, neurons=256, lanes=64, patterns=62, graded=True),
    "prototypes": _array(102.5, neurons=576, inputs=256, patterns=1, prototypes_only=True),
    # These are the most lanes whose thresholds still fit the RAMs.
    "large": _array(65, neurons=784, threshold_bits=5, lanes=264, patterns=128, read_latency=3),
    "largest": _array(62.5, neurons=1024, threshold_bits=3, lanes=256, read_latency=3),
    "pictures": _ecp5(100, neurons=480, lanes=96, **_PICTURES),
}


def _ulx3s(size: int, part: Part, presets: dict[str, Preset]) -> Board:
    return Board(
        name=f"ulx3s-{size}f",
        platform=f"amaranth_boards.ulx3s:ULX3S_{size}F_Platform",
        part=part,
        presets=presets,
        leds={"error": 0, "busy": 1, "alive": 2},
        # While this is low, the ESP32's stock firmware loads a bitstream of its own.
        held_high=(("esp32", "gpio0"),),
        usb_id=FT231X,
        to_ram=("openFPGALoader", "-b", "ulx3s"),
        to_flash=("openFPGALoader", "-b", "ulx3s", "-f"),
    )


def _colorlight(revision: str, platform: str, rgmii: dict[str, str]) -> Board:
    """Its one LED and its button share their pins with the UART, which needs an adapter on J19."""
    return Board(
        name=f"colorlight-5a-75b{revision}",
        platform=platform,
        part=ECP5_25F,
        presets={
            "default": _ecp5(100, neurons=256, lanes=32, sums_in_ram=32, **_FULL),
            "ethernet": _ethernet(105, window=8192, neurons=256, lanes=86),
        },
        phy=Rgmii(pins=rgmii, delays=RgmiiDelays(tx=0)),
        programmer_usb_id=FT232H,
        to_ram=("openFPGALoader", "-c", "ft232"),
        to_flash=("openFPGALoader", "-c", "ft232", "-f", "--unprotect-flash"),
    )


_BOARDS = (
    Board(
        name="icebreaker",
        platform="amaranth_boards.icebreaker:ICEBreakerPlatform",
        part=UP5K,
        presets=_ICEBREAKER_PRESETS,
        baud=12_000_000,
        leds={"error": 0, "alive": 1, "busy": 1},
        usb_id=FT2232H,
        # Loading RAM directly needs the board's jumpers cut.
        to_flash=("iceprog",),
    ),
    Board(
        name="icesugar",
        platform="amaranth_boards.icesugar:ICESugarPlatform",
        part=UP5K,
        presets={"default": _array(39, neurons=100, lanes=10, sums_in_ram=7)},
        leds={"error": 0, "alive": 1, "busy": 2},
        usb_id=ICELINK,
        to_flash=("icesprog",),
    ),
    _ulx3s(12, ECP5_12F, {"default": _ecp5(100, neurons=196, lanes=49, **_FULL)}),
    _ulx3s(25, ECP5_25F, {"default": _ecp5(100, neurons=256, lanes=128, **_ROOMY)}),
    _ulx3s(45, ECP5_45F, {"default": _ecp5(100, neurons=256, **_ROOMY)}),
    _ulx3s(85, ECP5_85F, _85F_PRESETS),
    _colorlight(
        "",
        "amaranth_boards.colorlight_5a75b_r7_0:Colorlight_5A75B_R70Platform",
        _rgmii(tx="M2 M3 L1 L3 P2 L4", rx="M1 N6 N1 M5 N5 M6", rst_n="P5"),
    ),
    _colorlight(
        "-r8",
        "thresyn.boards.platforms:ColorlightRevision8Platform",
        _rgmii(tx="L1 L2 M2 M1 P1 R1", rx="J1 J2 K2 J3 K1 K3"),
    ),
    Board(
        name="ecpix5-85f",
        platform="thresyn.boards.platforms:Ecpix5Platform",
        part=ECP5_85F,
        presets={"ethernet": _ethernet(112.5, window=16384, neurons=256, **_ROOMY)},
        leds={"alive": 0, "busy": 1, "error": 2},
        phy=Rgmii(
            pins=_rgmii(tx="A12 C9 D8 C8 B8 A8", rx="E11 A11 B11 A10 B10 A9", rst_n="C13"),
            delays=RgmiiDelays(rx=0),
            pulled_up=("rx_data",),  # RGMII, at every speed.
        ),
        usb_id=FT2232H,
        to_ram=("openFPGALoader", "-b", "ecpix5"),
        to_flash=("openFPGALoader", "-b", "ecpix5", "-f"),
    ),
    Board(
        name="tang-nano-9k",
        platform="amaranth_boards.tang_nano_9k:TangNano9kPlatform",
        part=GW1NR_9,
        presets={"default": _array(81, neurons=144, lanes=18)},
        leds={"alive": 0, "busy": 1, "error": 2},
        usb_id=FT2232H,
        to_ram=("openFPGALoader", "-b", "tangnano9k"),
        to_flash=("openFPGALoader", "-b", "tangnano9k", "-f"),
    ),
)

BOARDS = {
    board.name: replace(board, presets={**board.presets, **LAYER_PRESETS.get(board.name, {})})
    for board in _BOARDS
}


def board_named(name: str) -> Board:
    if not isinstance(name, str) or name.lower() not in BOARDS:
        raise InputError(f"There is no board {name!r}. The boards are: {', '.join(BOARDS)}.")
    return BOARDS[name.lower()]
