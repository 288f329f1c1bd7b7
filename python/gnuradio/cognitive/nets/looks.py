"""How `wifi-stream` judges a look of any length: evidence that adds up, then a small network."""

import numpy as np
import torch
from torch import Tensor, nn

from ..core.labels import CLASSES
from .features import STEADY_CYCLES, Measured, cycle_powers, tokens_of
from .pairs import Pair, constant
from .preamble import TINY
from .wifi_stream import OFFSETS_HZ, tracks_of

#: Outputs: the classes and noise, then the offsets from the lowest to the highest.
LOOK_SIZES = [len(CLASSES) + 1, 2 * len(OFFSETS_HZ) + 1]

#: The evidence starts with a count of tokens, a spectrum of this many bins, and STEADY_CYCLES.
BINS = 128

_POOLS = (5, 17, 49)
_FITS = (0.06, 0.08, 0.11)  # shares of a preamble's energy that noise seldom reaches
_LONGEST = 2048  # tokens; past this, a receiver's own ripple outweighs chance
_HIDDEN = 256


def half_spectra(samples: Pair) -> list[Tensor]:
    """From `tokens_of`: (batch, tokens, BINS) for each half. A light taper wastes little signal."""
    time = np.arange(BINS)
    dft = np.sin(np.pi * (time[:, None] + 0.5) / BINS) ** 0.5 * np.exp(
        -2j * np.pi * np.outer(time, time) / BINS
    )
    tokens = samples.in_blocks(BINS)
    both = constant(np.block([[dft.real, dft.imag], [-dft.imag, dft.real]]))
    squares = (torch.cat([tokens.re, tokens.im], -1) @ both).square()
    return list((squares[..., :BINS] + squares[..., BINS:]).unbind(2))


def shape_of(power: Tensor) -> Tensor:
    """Spectra scaled to a mean of 1."""
    return power / (power @ torch.full((BINS, 1), 1 / BINS) + TINY)


def _judgements(logits: Tensor) -> list[Tensor]:
    own, *sides = tracks_of(logits)
    out = [own.classes.softmax(1) * own.holds.sigmoid()]
    out += [side.offsets.softmax(1) * side.busy_share for side in sides]
    for track in (own, *sides):
        out += [track.classes.softmax(1) * track.busy_share, track.start_count]
    return out


def gather(iq: Tensor, measurements: Tensor, state: Tensor, logits: Tensor) -> Tensor:
    """Evidence (batch, tokens, values), which is zero for a silent token."""
    measured = Measured.of(measurements)
    power = torch.full((1, 16), 1 / 16) @ measured.powers
    rows = [
        *(measured.cycles[:, row : row + 1] for row in STEADY_CYCLES),
        *cycle_powers(measured.cycles, _POOLS),
        measured.moments,
        power.clamp(max=4).square(),
        *(((measured.preamble[:, 3:4] - fit) * 100).sigmoid() for fit in _FITS),
        state,
        *_judgements(logits),
    ]
    live = (power > TINY).float().transpose(1, 2)
    spectrum = shape_of(torch.add(*half_spectra(tokens_of(iq))))
    return torch.cat([live, spectrum, torch.cat(rows, 1).transpose(1, 2)], -1) * live


def _compress(x: Tensor) -> Tensor:
    return x.sign() * torch.log(1 + x.abs())


class Weigher(nn.Module):
    """Sums of evidence (looks, values) to logits (looks, sum(LOOK_SIZES)).

    idle: the evidence (tokens, values) of white noise. Each value is weighed by how far it strays
    from that, both as it is and against the chance that a look of this length allows.
    """

    centre: Tensor
    spread: Tensor

    def __init__(self, idle: Tensor) -> None:
        super().__init__()
        self.register_buffer("centre", idle[:, 1:].mean(0))
        self.register_buffer("spread", idle[:, 1:].std(0).clamp(min=0.02))
        inputs = int(self._describe(idle[:1]).shape[1])
        self.norm = nn.BatchNorm1d(inputs)
        self.hidden = nn.Sequential(
            nn.Linear(inputs, _HIDDEN),
            nn.BatchNorm1d(_HIDDEN),
            nn.ReLU(),
            nn.Linear(_HIDDEN, _HIDDEN // 2),
            nn.BatchNorm1d(_HIDDEN // 2),
            nn.ReLU(),
        )
        self.head = nn.Linear(_HIDDEN // 2, sum(LOOK_SIZES))

    def _describe(self, sums: Tensor) -> Tensor:
        count = sums[:, :1].clamp(min=1)
        mean, root = sums[:, 1:] / count, count.clamp(max=_LONGEST).sqrt()
        stray = (mean - self.centre) / self.spread
        # A carrier offset turns these by the same angle in every packet, so only size counts.
        pairs, end = len(STEADY_CYCLES) // 2, BINS + len(STEADY_CYCLES)
        sizes = (
            stray[:, BINS : BINS + pairs].square() + stray[:, BINS + pairs : end].square()
        ).sqrt()
        rest = torch.cat([sizes, stray[:, end:]], 1)
        scaled = torch.cat([stray[:, :BINS] / 4, rest], 1) * root
        spectrum = torch.log(mean[:, :BINS] + 1e-4)
        return torch.cat([spectrum, _compress(scaled), _compress(rest), root.log()], 1)

    def forward(self, sums: Tensor) -> Tensor:
        logits: Tensor = self.head(self.hidden(self.norm(self._describe(sums))))
        # One token that is not silent is only the edge of a signal in the next look.
        is_noise = torch.arange(sum(LOOK_SIZES), device=sums.device) == len(CLASSES)
        return logits + 100 * (sums[:, :1] < 1.5).float() * is_noise.float()
