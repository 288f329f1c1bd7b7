"""The second stage of `wifi-stream`, which names and places neighbours once the first finds one.

A neighbour shows no readable preamble, only the edge of its spectrum and the rhythm of its symbols,
often under this channel's own signal. So those are pooled over the tokens in which it sends.
"""

from functools import cache, partial

import numpy as np
import torch
from torch import Tensor, nn

from ..core.labels import CLASSES
from .features import SLOTS, Measured, cycle_powers, tokens_of
from .looks import half_spectra, shape_of
from .pairs import Pair, constant, in_blocks
from .preamble import TINY, TOKEN
from .wifi_stream import OFFSETS_HZ, Track, tracks_of

#: Outputs: the classes, then the offsets.
NAME_SIZES = [len(CLASSES), len(OFFSETS_HZ)]

_HIDDEN = 128
_TONES = 64
_LAGS = (1, 4)  # in frames of _TONES samples: the symbols of a/g, n and ac, and those of ax


def _by_token(rows: Tensor) -> Tensor:
    return rows.transpose(1, 2)


def _mean(weights: Tensor, values: Tensor) -> Tensor:
    """weights: (batch, pools, tokens). values: (batch, tokens, n). With no weight, about zero."""
    return weights @ values / (weights @ torch.ones(int(values.shape[1]), 1) + 0.02)


def _prefixes(tokens: Pair) -> Pair:
    """(batch, tokens, bands): the trace of each cyclic prefix, by band.

    Where a neighbour has the band's edge to itself, this shows its symbol length alone.
    """
    tones = np.arange(_TONES)
    dft = np.exp(-2j * np.pi * np.outer(tones, tones + 0.5 - _TONES / 2) / _TONES)
    taper = np.sin(np.pi * (tones[:, None] + 0.5) / _TONES) ** 0.5
    parts = tokens.map(lambda v: in_blocks(v.flatten(1), _TONES))
    both, taps = torch.cat([parts.re, parts.im], -1), Pair.of(taper * dft)
    frames = Pair(both @ torch.cat([taps.re, -taps.im]), both @ torch.cat([taps.im, taps.re]))
    count = int(frames.re.shape[1])
    frames = frames * torch.rsqrt(torch.full((1, count), 1 / count) @ frames.norm() + TINY)
    lagged = []
    for lag in _LAGS:
        later = frames.map(partial(nn.functional.pad, pad=(0, 0, -lag, lag)))
        products = later.times_conj(frames)
        lagged.append(products.map(lambda v: in_blocks(v.flatten(1), TOKEN) @ _bands()))
    return Pair(torch.cat([z.re for z in lagged], -1), torch.cat([z.im for z in lagged], -1))


@cache
def _bands() -> Tensor:
    """Sums a token's frames in bands of 4 and 16 tones, and the outermost 8."""
    bands = [np.eye(_TONES // size).repeat(size, 0) / size**0.5 for size in (4, 16)]
    one = np.hstack([*bands, (np.arange(_TONES)[:, None] >= _TONES - 8) / 8**0.5])
    return constant(np.tile(one, (TOKEN // _TONES, 1)))


def _levels(power: Tensor) -> Tensor:
    return torch.log(shape_of(power) + 1e-3)


def _half_pools(own: Track, side: Track) -> Tensor:
    """Weights (batch, 3, first halves then second) for the neighbour, it alone and ours alone.

    The short pauses between one's packets give the only clear view of the other.
    """
    halving = constant(np.eye(2).repeat(SLOTS // 2, 1) * 2 / SLOTS)
    ours, theirs = ((halving @ track.busy.sigmoid()).flatten(1) for track in (own, side))
    return torch.stack([theirs, theirs * (1 - ours) ** 3, ours * (1 - theirs) ** 3], 1)


def describe_side(
    iq: Tensor, signs: Tensor, measurements: Tensor, own: Track, side: Track
) -> tuple[Tensor, Tensor]:
    """Features of the window (batch, n) and by token (batch, tokens, m).

    signs: (batch,), -1 where the side is below. That is mirrored, so one network serves both.
    """
    samples = tokens_of(iq)
    samples = Pair(samples.re, samples.im * signs[:, None, None])
    halves, prefixes, measured = (
        half_spectra(samples),
        _prefixes(samples),
        Measured.of(measurements),
    )
    spectrum = shape_of(torch.add(*halves))
    tokens = int(spectrum.shape[1])
    busy, own_busy = side.busy_share, own.busy_share
    # Two tokens are in one burst as far as no start or pause lies between them.
    breaks = (side.start_count + 1 - busy) @ torch.ones(tokens, tokens).triu()
    burst = torch.exp(-3 * (_by_token(breaks) - breaks).abs()) * busy
    pools = torch.cat([busy, busy * (1 - own_busy), own_busy * (1 - busy)], 1)

    cycles = (burst @ _by_token(measured.cycles)).square()
    half, count = int(cycles.shape[2]) // 2, burst @ torch.ones(tokens, 1)
    in_burst = (cycles[..., :half] + cycles[..., half:]) * TOKEN / (count + 0.5)
    judged = [side.classes.softmax(1), side.offsets.softmax(1), own.classes.softmax(1) * own_busy]
    rows = _by_token(torch.cat([*judged, own_busy, measured.moments.clamp(max=8)], 1))
    rhythms = torch.cat([in_burst, _by_token(*cycle_powers(measured.cycles, (9,)))], -1)

    def prefix_powers(weights: Tensor) -> Tensor:
        sums = prefixes.map(partial(torch.matmul, weights))
        return torch.log(sums.norm() / (4 * weights @ torch.ones(tokens, 1) + 0.5) + 1)

    each = [_levels(_mean(burst, spectrum)), torch.log(rhythms + 1), _mean(burst, rows)]
    each.append(prefix_powers(burst))
    by_half = _half_pools(own, side)
    shares = by_half @ torch.full((2 * tokens, 1), 1 / (2 * tokens))
    pooled = _levels(_mean(by_half, shape_of(torch.cat(halves, 1))))
    whole = [
        (pooled * shares / (shares + 0.3 / tokens)).flatten(1),
        prefix_powers(pools).flatten(1),
        torch.log(shares + 0.002).flatten(1),
        torch.log(_mean(busy, rhythms) + 1).flatten(1),
        _mean(busy, rows).flatten(1),
    ]
    return torch.cat(whole, 1), torch.cat([*each, torch.log(count + 0.5)], -1)


def describe_sides(iq: Tensor, measurements: Tensor, logits: Tensor) -> list[tuple[Tensor, Tensor]]:
    """`describe_side` for below and above."""
    own, *sides = tracks_of(logits)
    return [
        describe_side(iq, torch.full((len(iq),), sign), measurements, own, side)
        for sign, side in zip((-1.0, 1.0), sides, strict=True)
    ]


class Namer(nn.Module):
    """The features of `describe_sides` to logits (batch, tokens, sum(NAME_SIZES))."""

    def __init__(self, window_features: int, token_features: int) -> None:
        super().__init__()
        self.window_norm = nn.BatchNorm1d(window_features)
        self.token_norm = nn.BatchNorm1d(token_features)
        self.hidden = nn.ModuleDict(
            {
                "window": nn.Sequential(
                    *_layer(window_features, 3 * _HIDDEN), nn.Linear(3 * _HIDDEN, _HIDDEN)
                ),
                "token": nn.Linear(token_features, _HIDDEN),
                "both": nn.Sequential(nn.ReLU(), *_layer(_HIDDEN, _HIDDEN // 2)),
            }
        )
        self.head = nn.Linear(_HIDDEN // 2, sum(NAME_SIZES))

    def forward(self, window: Tensor, tokens: Tensor) -> Tensor:
        count = int(tokens.shape[1])
        own = self.hidden["token"](self.token_norm(tokens.flatten(0, 1)))
        both = (
            own.reshape(-1, count, _HIDDEN)
            + self.hidden["window"](self.window_norm(window))[:, None]
        )
        logits: Tensor = self.head(self.hidden["both"](both.flatten(0, 1)))
        return logits.reshape(-1, count, sum(NAME_SIZES))


def _layer(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.ReLU()]
