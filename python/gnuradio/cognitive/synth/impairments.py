"""What imperfect radios do to a signal. Plain array functions; each returns a new array."""

import numpy as np

from .units import IQ, Rng, amplitude, phasor, power


def compress(iq: IQ, backoff_db: float) -> IQ:
    """A Rapp amplifier (smoothness 2) that saturates backoff_db above the mean power."""
    drive = (iq.real**2 + iq.imag**2) / np.float32(power(iq) * amplitude(backoff_db) ** 2 + 1e-30)
    return np.asarray(iq / np.sqrt(np.sqrt(1 + drive**2)))


def phase_noise(iq: IQ, linewidth: float, rng: Rng) -> IQ:
    """A random walk of phase. linewidth: the oscillator's, as a share of the sample rate."""
    steps = rng.standard_normal(len(iq) // 8 + 1) * np.sqrt(8 * linewidth / (2 * np.pi))
    return iq * np.repeat(phasor(np.cumsum(steps)), 8)[: len(iq)]


def settle(iq: IQ, gain_db: float, samples: int) -> IQ:
    """Start gain_db off and settle over `samples`, as an amplifier or a gain control does."""
    out = iq.copy()
    head = out[:samples]
    head *= 10 ** (np.linspace(gain_db, 0, samples)[: len(head)] / 20)
    return out


def drift(iq: IQ, depth_db: float, rng: Rng) -> IQ:
    """A gain that swings by depth_db each way, once in 1 to 10 ms."""
    swing = phasor(np.arange(len(iq)) * rng.uniform(5e-6, 5e-5) + rng.random()).real
    return np.asarray(iq * np.exp(swing * np.float32(np.log(amplitude(depth_db)))))


def imbalance(iq: IQ, image: complex) -> IQ:
    """IQ imbalance: each frequency leaks into its mirror with the complex gain `image`."""
    return iq + np.complex64(image) * iq.conj()


def clip(iq: IQ, full_scale: float) -> IQ:
    return np.clip(iq.view(np.float32), -full_scale, full_scale).view(np.complex64)


def quantize(iq: IQ, full_scale: float, bits: int) -> IQ:
    step = np.float32(full_scale / 2 ** (bits - 1))
    return np.asarray(np.rint(clip(iq, full_scale) / step) * step)
