"""Each C++ block beside the stock blocks that do its job, and beside a copy of its input."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..synth.units import IQ, SAMPLE_RATE, noise, phasor
from . import air
from .setting import GNU_RADIO, Bench
from .timing import Job

_WINDOW, _HOP = 8192, 7168
_BINS = 2000  # of the output's spectrum; times each ratio here, it is whole

#: (block, case, the block's arguments)
CASES: list[tuple[str, str, tuple[Any, ...]]] = [
    ("resampler", "16/25", (air.AIRT_RATE, SAMPLE_RATE)),
    ("resampler", "1/5", (100e6, SAMPLE_RATE)),
    ("resampler", "8/25, tuned", (62.5e6, SAMPLE_RATE, 8e6)),
    ("rms_normalize", "stream", (_WINDOW, False, False)),
    ("rms_normalize", "vectors", (_WINDOW, True, False)),
    ("rms_normalize", "vectors, DC", (_WINDOW, True, True)),
    ("iq_slicer", "no overlap", (_WINDOW, _WINDOW)),
    ("iq_slicer", "1/8 overlap", (_WINDOW, _HOP)),
]


def _response(run: Callable[[IQ], IQ], in_rate: float, out_rate: float) -> dict[str, float]:
    """The worst of the gain's errors in the band, and of what falls into it from outside."""
    period, edge, gains = round(_BINS * in_rate / out_rate), round(0.445 * _BINS), []
    for image in range(round(in_rate / out_rate / 2) + 1):  # in turn, so each alias has a bin
        tones = np.arange(-edge, edge + 1) + image * _BINS
        if len(tones := tones[tones < period / 2]):
            spectrum = np.zeros(period, complex)
            spectrum[tones] = phasor(tones**2 / period)
            out = run(np.tile(np.fft.ifft(spectrum, norm="forward"), 12).astype(np.complex64))
            gains.append(abs(np.fft.fft(out[_BINS : 2 * _BINS], norm="forward"))[tones % _BINS])
    return {"ripple": abs(gains[0] - 1).max(), "aliases": np.concatenate(gains[1:]).max()}


def _signal(seed: int) -> IQ:
    return noise(16 * _WINDOW, np.random.default_rng(seed)) + np.complex64(0.5)


def _vlen(name: str, arguments: tuple[Any, ...]) -> int:
    return _WINDOW if name == "rms_normalize" and arguments[1] else 1


def _wiring(name: str, arguments: tuple[Any, ...], ours: bool) -> Callable[[Any], Any]:
    from ..blocks import native
    from . import stock

    if ours:
        return lambda source: [[source, getattr(native, name)(*arguments)]]
    return lambda source: getattr(stock, name)(source, *arguments)


def errors(name: str, arguments: tuple[Any, ...], ours: bool) -> dict[str, float]:
    """As amplitudes, from the exact result. Of a tuned resampler, they are its filter's."""
    from .block_graphs import output

    if name == "resampler":
        return _response(partial(output, _wiring(name, arguments[:2], ours), 1), *arguments[:2])
    iq, hop = _signal(0), arguments[1] if name == "iq_slicer" else _WINDOW
    found = output(_wiring(name, arguments, ours), _vlen(name, arguments), iq)
    exact = sliding_window_view(iq, _WINDOW)[::hop][:8].astype(complex)  # stock blocks drop the end
    if name == "rms_normalize":
        exact -= arguments[2] * exact.mean(1, keepdims=True)
        exact /= np.sqrt(np.mean(abs(exact) ** 2, 1, keepdims=True))
    return {"error": abs(found[: exact.size] - exact.ravel()).max()}


def _note(amplitudes: dict[str, float]) -> str:
    return ", ".join(
        f"{what} {20 * np.log10(x):.0f} dB" if x else "exact" for what, x in amplitudes.items()
    )


def groups(bench: Bench) -> Iterator[list[Job]]:
    if not bench.has(GNU_RADIO, "this section"):
        return
    from . import block_graphs, stock

    path, samples = air.raw_file(bench.folder / "noise", _signal(bench.seed)), bench.size(2e7)
    for name, case, arguments in CASES:
        cost = partial(block_graphs.cost, path, _vlen(name, arguments), samples)
        yield [
            *(
                Job(
                    f"{name if ours else 'stock'}, {case}",
                    samples,
                    partial(cost, _wiring(name, arguments, ours)),
                    note=_note(errors(name, arguments, ours)),
                )
                for ours in (False, True)
            ),
            Job("memory copy", samples, partial(cost, stock.copy)),
        ]
