"""Whether this computer is set up to reach a board over Ethernet. It sends nothing to find out."""

import socket
from ipaddress import IPv4Address, IPv4Interface

import psutil

from thresyn.common.errors import DeviceError

GIGABIT = 1000
SET_UP = (
    'Set the port that the cable is in to "link-local only", or on Linux run `sudo ip address add '
    "169.254.10.1/16 dev PORT`. macOS and Windows do this by themselves within a minute."
)


def interface_for(board: IPv4Address) -> str:
    """Describes the one network interface that is on the same network as `board`."""
    states, found = psutil.net_if_stats(), dict[str, IPv4Interface]()
    for name, addresses in psutil.net_if_addrs().items():
        for each in addresses:
            if each.family == socket.AF_INET and each.netmask and name in states:
                ours = IPv4Interface(f"{each.address}/{each.netmask}")
                if ours.ip == board:
                    raise DeviceError(f"{name} has the board's own address, {board}. Change one.")
                if board in ours.network:
                    found[name] = ours
    if not found:
        advice = SET_UP if board.is_link_local else "Give one an address beside it."
        raise DeviceError(f"No network interface is on the same network as {board}. {advice}")
    connected = [name for name in found if states[name].isup]
    if not connected:
        raise DeviceError(f"{' and '.join(found)}: no connection. Check the cable and the power.")
    if len(connected) > 1:
        raise DeviceError(
            f"{' and '.join(connected)} are each on the same network as {board}, so datagrams may "
            "take the wrong one. Remove the address from those that do not lead to the board."
        )
    (name,) = connected
    if 0 < states[name].speed < GIGABIT:
        raise DeviceError(
            f"{name} runs at {states[name].speed} Mb/s, and the board only at {GIGABIT:,}. Unless "
            "there is a Gigabit switch between them, use a Gigabit port and cable."
        )
    return f"{name} has {found[name]}, on the same network as {board}"
