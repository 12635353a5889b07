"""The link over Ethernet: a board's address, and the datagrams that carry frames.

A network may repeat, delay and reorder datagrams. So each is numbered, and whoever gets it drops it
unless its number is later than any before. That leaves only loss, which the link already survives.

    to the board:    serial            frame  CRC-32
    from the board:  accepted, serial  frame  CRC-32

Each side counts its own serials, and `accepted` is the latest that the board has taken. A datagram
with no frame, or an old serial, is answered by one with no frame.
"""

from dataclasses import asdict, dataclass
from ipaddress import IPv4Address, IPv4Network
from typing import Self

from thresyn.common.errors import InputError
from thresyn.model.config import EngineConfig
from thresyn.model.link import LinkConfig

DEFAULT_ADDRESS = "169.254.10.2"
"""Link-local, so that no router forwards anything to it."""
NOT_HOSTS = ("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0", "169.254.255.255", "224.0.0.0/3")
UDP_PORT = 29800
SERIAL_BITS = 32
LONGEST_DATAGRAM = 1472
"""Bytes that UDP carries in one standard Ethernet frame."""
LONGEST_PAYLOAD = LONGEST_DATAGRAM - 16
"""Bytes of commands or replies in a datagram."""
RGMII_CLOCK_HZ = 125_000_000
NETWORK_CLOCK_HZ = 40_000_000
"""A word a cycle keeps ahead of the wire's 31.25 million a second, and is easy to route."""
SCREEN_WORDS = REPLY_WORDS = 1024
"""Each of these buffers takes in a frame while it gives out another."""


def is_later(serial: int, than: int) -> bool:
    """Serials wrap around."""
    return 0 < (serial - than) % 2**SERIAL_BITS < 2 ** (SERIAL_BITS - 1)


@dataclass(frozen=True, kw_only=True)
class EthernetConfig:
    address: str = DEFAULT_ADDRESS
    window: int = 8192
    """Bytes of requests in flight: a power of two, which should outlast a round trip."""
    clock_hz: int = NETWORK_CLOCK_HZ
    """Of all that lies between the MAC and the engine."""

    def __post_init__(self) -> None:
        try:
            ip = self.ip
        except ValueError:
            ip = None
        if ip is None or any(ip in IPv4Network(each) for each in NOT_HOSTS):
            raise InputError(
                f"A board's address is one host's, such as {DEFAULT_ADDRESS}, not {self.address!r}."
            )

    @property
    def ip(self) -> IPv4Address:
        return IPv4Address(self.address)

    @property
    def mac(self) -> bytes:
        """Locally administered, and different for each IP address."""
        return b"\x02\x74" + self.ip.packed

    @property
    def url(self) -> str:
        return f"udp://{self.address}"


@dataclass(frozen=True, kw_only=True)
class EthernetLink(LinkConfig):
    """A link with Ethernet beside its UART. Each of the two has buffers of its own."""

    ethernet: EthernetConfig

    @classmethod
    def around(cls, link: LinkConfig, config: EngineConfig, ethernet: EthernetConfig) -> Self:
        """`link` with buffers for whole datagrams, each of which must hold any one command."""
        if 4 * config.longest_transfer > LONGEST_PAYLOAD:
            raise InputError(
                f"This design's longest command has {4 * config.longest_transfer:,} bytes, and an "
                f"Ethernet frame holds {LONGEST_PAYLOAD:,}. Make it smaller, or use a preset with "
                "only a UART."
            )
        buffers = {"window": ethernet.window, "reply_buffer": 2 ** LONGEST_DATAGRAM.bit_length()}
        return cls(**asdict(link) | buffers, ethernet=ethernet)

    @property
    def memories(self) -> list[tuple[int, ...]]:
        return [*super().memories, (36, SCREEN_WORDS), (33, self.window // 4), (33, REPLY_WORDS)]


@dataclass(frozen=True, kw_only=True)
class RgmiiDelays:
    """Seconds of skew between clock and data that the FPGA adds, where the board's PHY does not."""

    tx: float = 2e-9
    rx: float = 2e-9
