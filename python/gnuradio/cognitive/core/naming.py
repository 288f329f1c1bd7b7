"""Names for the stretches of one span, from the network that reads their symbols."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .bands import Band, Floats
from .contract import NAMING
from .frontend import IQ
from .labels import UNKNOWN
from .lobes import ROW
from .model import Model
from .stretches import Stretch, read_symbols, runs
from .symbols import Symbols

_PROBE_SYMBOLS = 240
_LINE = 8  # cells of a part's spectrum
_MOSTLY_NOISE, _HARDLY_NOISE = 0.8, 0.25  # its mean probability, in a part and in a run
_MANY_SEGMENTS, _PLAIN = 12, 0.95
_JOINED_ACROSS = 2 * ROW  # samples

# A signal this much weaker than another may be the receiver's image of it, or its splatter.
_IMAGE, _SPLATTER = 0.02, 0.003
_SURE = 0.9


@dataclass(frozen=True)
class Named:
    """Frequencies are shares of the sample rate."""

    start: int
    end: int
    probabilities: Floats
    power: float
    centre: float
    width: float
    name: int = 0  # a place in the model's labels

    def leads_to(self, later: Named) -> bool:
        return self.name == later.name and later.start - self.end < _JOINED_ACROSS

    def joined(self, later: Named) -> Named:
        share = (later.end - later.start) / (later.end - later.start + self.end - self.start)
        means = {
            key: getattr(self, key) + share * (getattr(later, key) - getattr(self, key))
            for key in ("probabilities", "power", "centre", "width")
        }
        return replace(self, end=later.end, **means)

    def explains(self, weaker: Named) -> bool:
        """Whether the other is a part or an echo of this one."""
        if not self.start <= (weaker.start + weaker.end) // 2 < self.end:
            return False
        apart, mirrored = (
            abs((weaker.centre + f + 0.5) % 1 - 0.5) for f in (-self.centre, self.centre)
        )
        share = weaker.power / self.power
        return (
            apart < self.width / 2
            or (share < _IMAGE and mirrored < self.width / 8 and weaker.name == self.name)
            or (share < _SPLATTER and weaker.probabilities[weaker.name] < _SURE)
        )


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(odds / odds.sum(-1, keepdims=True))


def _is_line(band: Band) -> bool:
    return bool(np.sort(band.excess)[-_LINE:].sum() > 0.8 * band.excess.sum())


def _logits(model: Model, symbols: Symbols) -> Floats:
    """Of each segment. If every other one of many surely holds the same, so do those between."""
    tokens, facts = symbols.tokens, symbols.facts
    if len(tokens) < _MANY_SEGMENTS:
        return model.stage(NAMING, tokens, facts)[0]
    read = np.arange(len(tokens)) % 2 == 0
    read[-1] = True
    (some,) = model.stage(NAMING, tokens[read], facts[read])
    logits = np.tile(some.mean(0), (len(tokens), 1))
    logits[read] = some
    if (some.argmax(1) != logits[1].argmax()).any() or _softmax(logits[1]).max() < _PLAIN:
        (logits[~read],) = model.stage(NAMING, tokens[~read], facts[~read])
    return logits


def _read(
    model: Model, iq: IQ, span: tuple[int, int], stretch: Stretch, keep_dc: bool = False
) -> list[Named]:
    """The runs of segments that are not noise."""
    start, end = span
    if not (read := read_symbols(iq[start:end], stretch, keep_dc)):
        return []
    band, symbols = read
    logits = _logits(model, symbols)
    noise, width = _softmax(logits)[:, -1], band.extent[1] - band.extent[0]
    heard = [] if noise.mean() > _MOSTLY_NOISE else runs(noise < 0.5, gap=1)
    found = [
        Named(
            start + int(symbols.spans[first, 0]),
            start + int(symbols.spans[last - 1, 1]),
            _softmax(logits[first:last, :-1].mean(0)),
            band.power,
            band.centre,
            width,
        )
        for first, last in heard
        if noise[first:last].mean() < _HARDLY_NOISE
    ]
    # To the network, which sees no frequencies, a bare carrier is a receiver's DC.
    if not found and stretch.within and band.power > stretch.noise and _is_line(band):
        unknown = np.array([name == UNKNOWN for name in model.contract.labels], np.float32)
        return [Named(start, end, unknown, band.power, band.centre, width)]
    return found


def _read_part(model: Model, iq: IQ, span: tuple[int, int], stretch: Stretch) -> list[Named]:
    """Noise with DC looks like AM, so an excerpt without the DC is tried first."""
    if not stretch.may_be_carrier:
        return _read(model, iq, span, stretch)
    middle, half = sum(span) // 2, int(_PROBE_SYMBOLS / min(stretch.width, 0.5)) // 2
    excerpt = (middle - half, middle + half) if span[1] - span[0] > 16 * half else span
    return _read(model, iq, span, stretch, True) if _read(model, iq, excerpt, stretch) else []


def _named(model: Model, parts: list[Named]) -> list[Named]:
    """Those of one stretch. A part that is in doubt leans to what the whole seems to be."""
    if not parts:
        return []
    logs = np.log(np.array([part.probabilities for part in parts]) + np.float32(1e-9))
    lengths = np.array([part.end - part.start for part in parts], np.float32)
    leaning = _softmax((logs + lengths @ logs / lengths.sum()) / 2)
    sure = leaning.max(1) >= model.contract.thresholds.named
    names = np.where(sure, leaning.argmax(1), model.contract.labels.index(UNKNOWN)).tolist()
    return [
        replace(part, probabilities=probabilities, name=name)
        for part, probabilities, name in zip(parts, leaning, names, strict=True)
    ]


def name_stretches(model: Model, iq: IQ, stretches: list[Stretch]) -> list[Named]:
    """stretches: band by band, and in order within each."""
    jobs = [(stretch, span) for stretch in stretches for span in stretch.parts()]
    read: dict[Stretch, list[Named]] = {stretch: [] for stretch in stretches}
    results = model.map(lambda job: _read_part(model, iq, job[1], job[0]), jobs)
    for (stretch, _), parts in zip(jobs, results, strict=True):
        read[stretch] += parts
    bands: dict[tuple[float, float] | None, list[Named]] = {}
    for stretch, parts in read.items():
        found = bands.setdefault(stretch.within, [])
        for each in (each for each in _named(model, parts) if each.end > each.start):
            found.append(found.pop().joined(each) if found and found[-1].leads_to(each) else each)
    return [each for found in bands.values() for each in found]


def without_echoes(found: list[Named]) -> list[Named]:
    kept: list[Named] = []
    for each in sorted(found, key=lambda each: -each.power):
        if not any(stronger.explains(each) for stronger in kept):
            kept.append(each)
    return kept
