"""How packets of formats that the transmitter lacks look through a 20 MHz receiver.

These are likenesses, not conforming waveforms: the preamble that names the packet is real, and
what follows it is steered, narrowed or widened.
"""

import numpy as np

from .channel import FREQUENCIES_HZ, SPREAD, draw_response, propagate
from .units import IQ, Rng, amplitude, noise, power, unit_power

# Where each format's own training fields begin, after its legacy and signal fields.
_STEERED_FROM = {"802.11n": 560, "802.11ac": 560, "802.11ax": 640}


def _filtered(chains: IQ, response: np.ndarray) -> IQ:
    return unit_power(
        propagate(chains, np.atleast_2d(response).astype(np.complex64))[SPREAD:-SPREAD]
    )


def vary(chains: IQ, label: str, rng: Rng) -> IQ:
    """Most packets come back as they are; the others as one chain of the same length."""
    split = _STEERED_FROM.get(label)
    if split is None or rng.random() > 0.2:
        return chains
    rest = chains[:, split:]
    response = draw_response("tgn-d", len(rest), rng)  # beamforming: another channel
    draw = rng.random()
    if label == "802.11ax" and draw < 0.3:  # OFDMA: one resource unit of 26, 52 or 106 tones
        width_hz = rng.choice([2e6, 4.1e6, 8.3e6])
        centre_hz = rng.uniform(-1, 1) * (9.5e6 - width_hz / 2)
        response = response * (np.abs(FREQUENCIES_HZ - centre_hz) < width_hz / 2)
    steered = _filtered(rest, response)
    if draw > 0.6:  # part of a 40 or 80 MHz channel, whose tones fill our guard bands
        side = (
            rng.choice([-1, 1]) * FREQUENCIES_HZ if rng.random() < 0.6 else np.abs(FREQUENCIES_HZ)
        )
        guard = side > 8.9e6
        steered += _filtered(noise(len(steered), rng)[None], guard) * np.float32(
            guard.mean() ** 0.5
        )
    head = chains[:, :split].sum(0)
    gain = power(head) ** 0.5 * amplitude(rng.uniform(-3, 6))
    return np.concatenate([head, steered * np.float32(gain)])[None]
