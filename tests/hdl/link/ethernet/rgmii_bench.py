"""A cocotb bench: cocotbext-eth's PHY on the RGMII pins, and scapy's packets on the wire."""

import struct
import zlib

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import Timer, with_timeout
from cocotbext.eth import GmiiFrame, RgmiiPhy
from scapy.layers.inet import ICMP, IP, TCP, UDP, in4_chksum
from scapy.layers.l2 import ARP, Ether
from scapy.utils import checksum

# As the manual gives them, so that a change to the format fails here.
BOARD_MAC, BOARD_IP, PORT = "02:74:a9:fe:0a:02", "169.254.10.2", 29800
HOST_MAC, HOST_IP, HOST_PORT = "02:00:00:00:00:07", "169.254.77.1", 50000
EVERYONE, HELLO, RUN, NONCE = "ff:ff:ff:ff:ff:ff", 0, 1, 7
STATUS, CLEAR = 0x01, 0x02


def checked(*words):
    body = struct.pack(f"<{len(words)}I", *words)
    return body + struct.pack("<I", zlib.crc32(body))


def header(kind, sequence):
    return NONCE | sequence << 16 | kind << 30


def to_board(mac=BOARD_MAC, **ip):
    return Ether(src=HOST_MAC, dst=mac) / IP(**{"src": HOST_IP, "dst": BOARD_IP} | ip)


def udp(**fields):
    return UDP(**{"sport": HOST_PORT, "dport": PORT} | fields)


def arp(op, mac, target=BOARD_IP):
    fields = {"hwsrc": HOST_MAC, "psrc": HOST_IP, "pdst": target}
    return Ether(src=HOST_MAC, dst=mac) / ARP(op=op, **fields)


class Host:
    def __init__(self, dut):
        self.phy = RgmiiPhy(
            dut.tx_data, dut.tx_ctl, dut.tx_clk, dut.rx_data, dut.rx_ctl, dut.rx_clk
        )
        for end in (self.phy.rx, self.phy.tx):
            end.log.setLevel("WARNING")
        self.serial = 0

    async def send(self, packet, least=60):
        await self.phy.rx.send(GmiiFrame.from_payload(bytes(packet), least))

    async def receive(self):
        """The next frame, after answering any that asks for our address."""
        frame = await with_timeout(self.phy.tx.recv(), 60, "us")
        assert frame.check_fcs() and len(frame.get_payload()) >= 60
        packet = Ether(bytes(frame.get_payload()))
        assert packet.src == BOARD_MAC
        if ARP in packet and packet[ARP].op == 1:
            assert (packet.dst, packet.psrc, packet.pdst) == (EVERYONE, BOARD_IP, HOST_IP)
            await self.send(arp("is-at", BOARD_MAC))
            return await self.receive()
        assert packet.dst == HOST_MAC
        if IP in packet:
            assert (packet[IP].src, packet[IP].dst) == (BOARD_IP, HOST_IP)
            assert checksum(bytes(packet[IP])[:20]) == 0
        return packet

    def datagram(self, kind, *words):
        self.serial += 1
        return checked(self.serial, header(kind, self.serial), *words)

    async def ask(self, kind, *words):
        await self.send(to_board() / udp() / self.datagram(kind, *words))
        packet = await self.receive()
        assert (packet.sport, packet.dport, packet[UDP].chksum) == (PORT, HOST_PORT, 0)
        data = bytes(packet[UDP].payload)[: packet[UDP].len - 8]
        accepted, _, echo, *reply, _ = words = struct.unpack(f"<{len(data) // 4}I", data)
        assert (accepted, echo, data) == (
            self.serial,
            header(kind, self.serial),
            checked(*words[:-1]),
        )
        return reply


async def answers_arp_and_ping(host):
    await host.send(arp("who-has", EVERYONE))
    reply = (await host.receive())[ARP]
    assert (reply.op, reply.hwsrc, reply.psrc, reply.pdst) == (2, BOARD_MAC, BOARD_IP, HOST_IP)
    for size in (56, 57, 58, 59, 128):
        await host.send(to_board() / ICMP(id=5, seq=size) / bytes(range(size)))
        reply = (await host.receive())[ICMP]
        assert (reply.type, reply.id, reply.seq, reply.load) == (0, 5, size, bytes(range(size)))
        assert checksum(bytes(reply)) == 0


async def runs_commands(host):
    identity = await host.ask(HELLO)
    assert identity[1] == 100_000_000
    await host.ask(RUN, CLEAR | 3 << 8)
    sizes = (await host.ask(RUN, *[STATUS] * 121))[::3]  # The longest reply that fits.
    assert sizes == [3] * 121


async def ignores_all_else(host):
    """Each of these would change the size in use, or draw a reply, if it were taken."""

    def clear():
        return host.datagram(RUN, CLEAR | 2 << 8)

    good = Ether(bytes(to_board() / udp() / clear()))
    assert in4_chksum(17, good[IP], bytes(good[UDP])) == 0
    flipped = bytearray(bytes(good))
    flipped[-7] ^= 1  # Now neither UDP's checksum nor ours is right.
    ping = to_board() / ICMP() / bytes(20)
    for packet in (
        flipped,
        to_board(chksum=0x1234) / udp() / clear(),
        to_board(flags="MF") / udp() / clear(),
        to_board(frag=9) / udp() / clear(),
        to_board("02:00:00:00:00:08") / udp() / clear(),
        to_board(EVERYONE, dst="169.254.255.255") / udp() / clear(),
        to_board(dst="169.254.10.3") / udp() / clear(),
        to_board(dst="169.254.10.3") / ICMP(),
        to_board() / udp(dport=PORT + 1) / clear(),
        to_board() / udp() / b"someone else's words",
        to_board() / TCP(dport=PORT) / clear(),
        Ether(src=HOST_MAC, dst=BOARD_MAC, type=0x86DD) / bytes(good[IP]),
        arp("who-has", EVERYONE, "169.254.10.3"),
        bytes(ping) + bytes(200),
        to_board() / udp() / host.datagram(RUN, *[CLEAR | 2 << 8] * 366),  # Four bytes too long.
    ):
        await host.send(packet)
    for packet in (good, ping, arp("who-has", EVERYONE)):
        frame = GmiiFrame.from_payload(bytes(packet))
        frame.data[-1] ^= 1
        await host.phy.rx.send(frame)
    for length in (1, 13, 30, 58):
        await host.send(bytes(good)[:length], least=0)
    assert (await host.ask(RUN, STATUS))[0] == 3


@cocotb.test()
async def on_the_wire(dut):
    dut.rst.value = dut.network_rst.value = 0
    Clock(dut.clk, 10, "ns").start()
    Clock(dut.network_clk, 25, "ns").start()
    host = Host(dut)
    await Timer(8, "us")  # The MAC holds the PHY in reset for 256 cycles.
    for check in (answers_arp_and_ping, runs_commands, ignores_all_else):
        await check(host)
    await Timer(3, "us")
    assert host.phy.tx.empty()
