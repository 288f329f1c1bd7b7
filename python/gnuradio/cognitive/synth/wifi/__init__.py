"""A 20 MHz Wi-Fi transmitter: 802.11b, a/g, n, ac and ax.

Each builder takes a PSDU and a mode, and returns complex64 (chains, samples) with unit mean power
summed over the chains. Streams map directly to chains. `data_packet`, `control_packet` and
`beacon_packet` draw the frame and the mode at random.

Clause numbers are those of IEEE Std 802.11-2020 and, for clause 27, IEEE Std 802.11ax-2021.
"""

from .dsss import DsssMode, dsss_packet
from .he import HeMode, he_packet
from .ht import HtMode, ht_packet
from .legacy import LegacyMode, legacy_packet
from .pulses import FilteredRectangle, Gaussian, Pulse, RaisedCosine, RootRaisedCosine
from .traffic import beacon_packet, control_packet, data_packet
from .vht import VhtMode, vht_packet

__all__ = [
    "DsssMode",
    "FilteredRectangle",
    "Gaussian",
    "HeMode",
    "HtMode",
    "LegacyMode",
    "Pulse",
    "RaisedCosine",
    "RootRaisedCosine",
    "VhtMode",
    "beacon_packet",
    "control_packet",
    "data_packet",
    "dsss_packet",
    "he_packet",
    "ht_packet",
    "legacy_packet",
    "vht_packet",
]
