"""Name the signals in samples, with no flowgraph."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from itertools import chain, tee
from typing import Any

from numpy.typing import ArrayLike

from . import frontend
from .burst_judge import BurstJudge
from .channels import EchoFilter, channel_offsets
from .contract import BURSTS, SIGNALS, Contract, Thresholds
from .look_judge import LookJudge
from .model import Model
from .providers import AUTO
from .shipped import DEFAULT_MODEL
from .verdicts import Judge, Verdict
from .window_judge import WindowJudge

logger = logging.getLogger(__name__)

UNNUMBERED = 0  # the channel that is given by its offset alone


def _changed_thresholds(
    contract: Contract, window_ms: float | None, changes: Mapping[str, Any]
) -> Thresholds:
    if window_ms or contract.kind != BURSTS:
        what = "looks" if window_ms else contract.name
        raise ValueError(f"Thresholds shape bursts, and do not apply to {what}. Give none.")
    known = asdict(contract.thresholds)
    if unknown := [name for name in changes if name not in known]:
        raise ValueError(f"There is no threshold {unknown[0]!r}. Use {', '.join(known)}.")
    return Thresholds(**{**known, **changes})


def make_judge(
    model: Model, window_ms: float | None = None, thresholds: Mapping[str, float] | None = None
) -> Judge:
    """window_ms: the length of a look; None or 0 for the model's own kind of verdict.

    thresholds: those of `Thresholds` that are to differ from the model's; for bursts only.
    """
    model.require_classifier()
    if thresholds:
        return BurstJudge(model, _changed_thresholds(model.contract, window_ms, thresholds))
    if window_ms:
        return LookJudge(model, window_ms)
    if model.contract.kind == SIGNALS:
        from .signal_judge import SignalJudge  # SciPy is slow to import

        return SignalJudge(model)
    return BurstJudge(model) if model.contract.kind == BURSTS else WindowJudge(model)


def model_windows(
    chunks: Iterable[frontend.IQ],
    sample_rate: float,
    contract: Contract,
    batch: int,
    offset_hz: float = 0.0,
) -> Iterator[frontend.Batch]:
    """Unbroken samples, tuned, resampled, sliced and normalised as the contract says."""
    rates = sample_rate, contract.rate_for(sample_rate)
    remove_dc = contract.normalization.remove_dc
    return frontend.windows(
        chunks, *rates, contract.window, contract.hop, remove_dc, batch, offset_hz
    )


def _judged(
    chunks: Iterable[frontend.IQ],
    sample_rate: float,
    model: Model,
    window_ms: float | None,
    offset_hz: float,
    is_live: bool = False,
) -> Iterator[tuple[list[Verdict], int]]:
    """For each batch, its verdicts and the source sample that has been reached."""
    model.check_rate(sample_rate, offset_hz)
    judge, contract = make_judge(model, window_ms), model.contract
    up, down = frontend.ratio(sample_rate, contract.rate_for(sample_rate))
    judge.restart(0, (up, down))
    judge.rate = contract.rate_for(sample_rate)
    bad_samples = 0

    def batches() -> Iterator[frontend.Batch]:
        nonlocal bad_samples
        for batch in model_windows(chunks, sample_rate, contract, judge.batch, offset_hz):
            bad_samples += batch.bad_samples
            yield batch

    for verdicts in judge.stream(batches(), is_live):
        yield verdicts, judge.offset * down // up
    if bad_samples:
        logger.warning("Some samples were NaN or infinite, and were read as silence.")


def classify_chunks(
    chunks: Iterable[frontend.IQ],
    sample_rate: float,
    model: Model,
    window_ms: float | None = None,
    offset_hz: float = 0.0,
) -> Iterator[Verdict]:
    """Verdicts for a stream with no gap or retune in it, in flat memory."""
    for verdicts, _ in _judged(chunks, sample_rate, model, window_ms, offset_hz):
        yield from verdicts


def classify_channels(
    chunks: Iterable[frontend.IQ],
    sample_rate: float,
    model: Model,
    offsets_hz: dict[int, float],
    window_ms: float | None = None,
    is_live: bool = False,
) -> Iterator[list[Verdict]]:
    """As `classify_chunks`, for each channel of `channel_offsets` at once, in batches."""
    if UNNUMBERED in offsets_hz:
        judged = _judged(chunks, sample_rate, model, window_ms, offsets_hz[UNNUMBERED], is_live)
        yield from (verdicts for verdicts, _ in judged)
        return
    streams = [
        _judged(copy, sample_rate, model, window_ms, offset_hz, is_live)
        for copy, offset_hz in zip(tee(chunks, len(offsets_hz)), offsets_hz.values(), strict=True)
    ]
    has_echoes = len(streams) > 1 and model.contract.kind == BURSTS and not window_ms
    echoes = EchoFilter(offsets_hz, sample_rate)
    for batches in zip(*streams, strict=True):
        verdicts = [
            verdict._replace(channel=channel)
            for channel, (some, _) in zip(offsets_hz, batches, strict=True)
            for verdict in some
        ]
        if has_echoes:
            yield echoes.push(verdicts, batches[0][1])
        else:
            yield sorted(verdicts, key=lambda v: v.sample_start) if len(streams) > 1 else verdicts
    yield echoes.push([], None)


def classify(
    iq: ArrayLike,
    sample_rate: float,
    model: str | os.PathLike[str] | Model = DEFAULT_MODEL,
    threads: int = 1,
    *,
    window_ms: float | None = None,
    offset_hz: float = 0.0,
    channel: int | str | None = None,
    frequency_hz: float | None = None,
    provider: str = AUTO,
) -> list[Verdict]:
    """The verdicts that `gr-cognitive classify` gives for the same samples.

    iq: complex samples in one dimension; an amplitude of 1 is 0 dBFS. sample_rate: in Hz.
    model: a bundled model's name, a path, or a `Model`, which saves loading it on every call
    and brings its own threads and provider. window_ms: one verdict for each look of this length.
    offset_hz: where the channel is, from the centre. Or give channel, a Wi-Fi channel's number or
    "all", with the frequency_hz of the centre.
    """
    samples = frontend.complex_samples(iq)
    loaded = model if isinstance(model, Model) else Model(model, threads, provider=provider)
    if channel is None:
        return list(classify_chunks([samples], sample_rate, loaded, window_ms, offset_hz))
    if frequency_hz is None or offset_hz:
        raise ValueError("channel needs frequency_hz, the samples' centre, and no offset_hz.")
    offsets_hz = channel_offsets(channel, frequency_hz, loaded.reach_hz(sample_rate))
    return list(chain(*classify_channels([samples], sample_rate, loaded, offsets_hz, window_ms)))
