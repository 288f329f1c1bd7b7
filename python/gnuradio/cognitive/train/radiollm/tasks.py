"""The two pretraining tasks: what each does to clean frames, and how it is scored."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from ...data.frames import FrameSet
from ...nets.radiollm.model import at_inner_length
from ...synth.units import IQ, Rng, noise
from ..window_export import pairs
from . import sets

_FLOOR = 1e-3  # of a frame's error, or the easiest frames would take all the gradient


@dataclass(frozen=True)
class Protocol:
    name: str
    snrs_db: tuple[int, int]  # the lowest and highest label
    noise_excess_db: float  # how far the noise is above its label
    mask_share: float  # of batches
    export_mode: bool

    def add_noise(self, iq: IQ, snr_db: NDArray[np.number], rng: Rng) -> IQ:
        """iq: (n, length) at unit power. snr_db: (n,)."""
        level = 10 ** ((self.noise_excess_db - snr_db[:, None]) / 20)
        return iq + noise(iq.size, rng).reshape(iq.shape) * level.astype(np.float32)

    def noisy(self, iq: IQ, rng: Rng) -> IQ:
        low, high = self.snrs_db
        return self.add_noise(iq, rng.integers(low, high + 1, len(iq)), rng)

    def loss(self, errors: Tensor) -> Tensor:
        """errors: each frame's mean square.

        The gradient of a logarithm is the error's own, over its size. That is the balancing factor:
        every set and task pulls equally hard, and in the field protocol every frame does.
        """
        return (errors + _FLOOR).log().mean() if self.export_mode else errors.mean().log()


#: The authors' code gives I and Q each the whole noise power.
PAPER = Protocol("paper", (-6, 20), 10 * np.log10(2), 0.5, False)
FIELD = Protocol("field", (-6, 24), 0.0, 0.15, True)
PROTOCOLS = {protocol.name: protocol for protocol in (FIELD, PAPER)}


def draw_visible(shape: tuple[int, ...], rng: Rng) -> NDArray[np.bool_]:
    """For one batch: 20 to 50% of the samples hidden at random, or one run of 10 to 25%."""
    count, length = shape
    if rng.random() < 0.6:
        order = rng.permuted(np.tile(np.arange(length), (count, 1)), axis=1)
        return np.asarray(order >= round(rng.uniform(0.2, 0.5) * length))
    run = round(rng.uniform(0.1, 0.25) * length)
    places = np.arange(length) - rng.integers(0, length - run, (count, 1), endpoint=True)
    return np.asarray((places < 0) | (places >= run))


def frame_errors(output: Tensor, clean: Tensor, visible: Tensor | None) -> Tensor:
    """With a mask, only the hidden samples count."""
    errors = (output.float() - clean).square().sum(2)
    return errors.mean(1) if visible is None else (errors * ~visible).sum(1) / (~visible).sum(1)


def clean_frames(frames: FrameSet, indexes: sets.Indexes) -> IQ:
    """At the length that the network works at."""
    iq = at_inner_length(pairs(sets.read(frames, indexes))).contiguous().numpy()
    return sets.at_unit_power(iq.view(np.complex64)[..., 0])
