"""A computer on the simulated board's cable, which knows just ARP and UDP."""

import struct
from ipaddress import IPv4Address

from thresyn.hdl.link.ethernet.screen import ARP, HEADER, IPV4, SHORTEST
from thresyn.model.ethernet import UDP_PORT
from thresyn.sim.ethernet.compiled import CompiledEthernet

MAC, IP = b"\x02\0\0\0\0\x01", IPv4Address("169.254.0.1").packed
IP_HEADER, UDP_HEADER = struct.Struct(">BxH4xBB2s4s4s"), struct.Struct(">HHH2x")
VERSION_AND_LENGTH, HOPS, UDP = 0x45, 64, 17
ARP_REQUEST, ARP_REPLY = (b"\0\1" + IPV4 + b"\6\4\0" + operation for operation in (b"\1", b"\2"))


class Neighbour:
    """Its `port` numbers tell the programs on it apart."""

    def __init__(self, board: CompiledEthernet) -> None:
        self.board, self._theirs = board, board.link.ethernet

    def send(self, port: int, data: bytes) -> None:
        udp = UDP_HEADER.pack(port, UDP_PORT, UDP_HEADER.size + len(data)) + data

        def header(checksum: int) -> bytes:
            fields = VERSION_AND_LENGTH, IP_HEADER.size + len(udp), HOPS, UDP, checksum.to_bytes(2)
            return IP_HEADER.pack(*fields, IP, self._theirs.ip.packed)

        self._send(IPV4, header(-int.from_bytes(header(0)) % 0xFFFF) + udp)

    def advance(self, cycles: int) -> list[tuple[int, bytes]]:
        """Run the board, and return each datagram that it sent, with the port that it is for."""
        datagrams = []
        for frame in self.board.advance(cycles):
            kind, packet = frame[HEADER - 2 : HEADER], frame[HEADER:]
            if kind == ARP and packet.startswith(ARP_REQUEST):
                self._send(ARP, ARP_REPLY + MAC + IP + self._theirs.mac + self._theirs.ip.packed)
            elif kind == IPV4:
                udp = packet[IP_HEADER.size :]
                _, port, length = UDP_HEADER.unpack_from(udp)
                datagrams.append((port, udp[UDP_HEADER.size : length]))
        return datagrams

    def _send(self, kind: bytes, packet: bytes) -> None:
        self.board.send((self._theirs.mac + MAC + kind + packet).ljust(SHORTEST, b"\0"))
