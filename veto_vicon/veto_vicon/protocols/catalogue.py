"""The protocols, by the names that a lab file gives them."""

from collections.abc import Callable
from typing import NamedTuple

from veto_vicon.protocols import datastream, udp, vrpn
from veto_vicon.protocols.frame import Decoder

UDP = "udp"


class Dialect(NamedTuple):
    port: int
    decoder: Callable[[], Decoder]


PROTOCOLS = {
    "datastream": Dialect(datastream.PORT, datastream.DataStreamDecoder),
    UDP: Dialect(udp.PORT, udp.UdpDecoder),
    "vrpn": Dialect(vrpn.PORT, vrpn.VrpnDecoder),
}
