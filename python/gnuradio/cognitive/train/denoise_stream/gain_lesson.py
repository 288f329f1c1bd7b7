"""What the shrinker learns from: whatever the two networks before it leave."""

import numpy as np
import torch
from torch import Tensor, nn

from ...core.bands import Spectrum
from ...core.staged_denoiser import CLEAN_DB, Stage, find_noise, rebuild
from ...core.tilings import TILINGS
from ...synth.units import Rng
from .. import feed
from .air import WINDOW, draw_window


def _example(stage: Stage, rng: Rng) -> tuple[np.ndarray, ...]:
    while True:  # making up for a cautious floor would undo the caution
        received, clean, noise = draw_window(rng)
        spectrum = Spectrum(received)
        guess = find_noise(spectrum, stage)
        if 0.7 < guess / noise < 1.4 and -10 * np.log10(guess) < CLEAN_DB[1]:
            break
    rebuilt = rebuild(spectrum, guess, stage)
    rest, wanted = (
        np.resize(iq if rebuilt is None else iq - rebuilt, WINDOW) * np.complex64(guess**-0.5)
        for iq in (received, clean)
    )
    spectra = [tiling.analyse(rest) for tiling in TILINGS]
    means = [tiling.describe(each, 1) for tiling, each in zip(TILINGS, spectra, strict=True)]
    return wanted, *spectra, *means


def make_shard(stage: Stage, count: int, rng: Rng) -> feed.Shard:
    """What should be kept, then each tiling's spectra, then each one's means; the noise is 1."""
    return tuple(map(np.stack, zip(*(_example(stage, rng) for _ in range(count)), strict=True)))


def kept(net: nn.Module, *tiles: Tensor) -> Tensor:
    """What `staged_denoiser.correction` leaves, in pairs of I and Q."""
    *gains, blend = net(*tiles[len(TILINGS) :])
    total = torch.zeros(())
    for tiling, spectra, gain, shares in zip(TILINGS, tiles, gains, blend.unbind(1), strict=False):
        pairs = torch.view_as_real(spectra).flatten(3)
        pairs = pairs * gain.repeat_interleave(2 * tiling.bins, 2)[:, :, None]
        frames = torch.fft.ifft(torch.view_as_complex(pairs.view(len(pairs), -1, tiling.size, 2)))
        iq = tiling.overlap_add(frames * torch.from_numpy(tiling.taper).to(frames), torch.roll)
        total = total + torch.view_as_real(iq).view(*shares.shape, -1) * shares[..., None]
    return total.view(len(blend), -1, 2)


def loss(net: nn.Module, wanted: Tensor, *tiles: Tensor) -> Tensor:
    errors = (kept(net, *tiles) - torch.view_as_real(wanted))[:, 128:-128].square().mean((1, 2))
    return (2 * errors + 0.002).log().mean()
