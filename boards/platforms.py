"""What amaranth-boards lacks."""

from amaranth.build import Attrs, Clock, Pins, Resource
from amaranth_boards.colorlight_5a75b_r7_0 import Colorlight_5A75B_R70Platform
from amaranth_boards.ecpix5 import ECPIX585Platform
from amaranth_boards.resources import LEDResources, UARTResource

_IO = Attrs(IO_TYPE="LVCMOS33")


class ColorlightRevision8Platform(Colorlight_5A75B_R70Platform):
    """Revisions 8.0 and 8.2, with the pins that the chubby75 project traced."""

    resources = (
        Resource("clk25", 0, Pins("P6", dir="i"), Clock(25e6), _IO),
        UARTResource(0, rx="R7", tx="T6", attrs=_IO),
    )
    connectors = ()


class Ecpix5Platform(ECPIX585Platform):
    """With one colour of each of three RGB LEDs as a plain one: green, blue and red."""

    resources = (
        *ECPIX585Platform.resources,
        *LEDResources(pins="R21 T24 K21", invert=True, attrs=_IO),
    )
