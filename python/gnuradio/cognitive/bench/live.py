"""The measurements behind `gr-cognitive bench --live`: a skipping classifier on paced, busy air."""

import os
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..blocks.burst_classifier import burst_classifier
from ..blocks.native import gr, pmt
from ..core import frontend
from ..core.accounts import Accounts
from ..core.errors import ModelError
from ..core.model import Model
from ..core.verdicts import Verdict
from ..synth.units import SAMPLE_RATE
from .air import AIRT_RATE, busy_air, raw_file

_CHUNK_S = 5e-4  # that the source delivers at once
_BIN_S, _BINS = 1e-5, 1_000_000  # delays are counted in bins, which keeps the memory flat
_POLL_S = 0.01
_SLOWDOWN = 10
_LONGEST_S = 20.0  # of the runs other than the first


@dataclass
class _Run:
    accounts: Accounts
    samples: int
    delays_ms: list[float]  # from a burst's end to its verdict: median, 99th percentile, most
    source_late_ms: float  # the furthest that the source fell behind its pace
    memory_mb: tuple[float, float]  # after a tenth of the run, and at its end
    stop_ms: float


def _resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def _paced_run(path: Path, rate: float, seconds: float, model: Model, stop: bool = False) -> _Run:
    """Stock blocks play the file at `rate`. stop: end with stop(), not with the last sample."""
    from gnuradio import blocks, pdu  # type: ignore[attr-defined]

    samples, counts = round(rate * seconds), np.zeros(_BINS, np.int64)

    def note(verdicts: list[Verdict]) -> None:
        now = time.monotonic() - began
        for verdict in verdicts if now < seconds else ():  # after that, nothing is skipped
            delay = now - (verdict.sample_start + verdict.sample_count) / rate
            counts[min(int(delay / _BIN_S), _BINS - 1)] += 1

    source = blocks.file_source(gr.sizeof_gr_complex, os.fspath(path), True)
    head = blocks.head(gr.sizeof_gr_complex, samples * (2 if stop else 1))
    pace = blocks.throttle(gr.sizeof_gr_complex, rate)
    for block in (source, head):
        block.set_min_output_buffer(0, 1 << 17)
    pace.set_max_noutput_items(round(rate * _CHUNK_S))
    chain = burst_classifier(rate, model, on_verdicts=note, when_behind="skip")
    chain.log_errors = False
    graph = gr.top_block()
    graph.connect(source, head, pace, chain)
    graph.msg_connect(chain, "pdus", pdu.pdu_remove(pmt.intern("label")), "pdus")
    began = time.monotonic()
    graph.start()
    waiter = threading.Thread(target=graph.wait)
    waiter.start()
    # The throttle does not tell when its clock started, but it is never early.
    origin, latest, early_mb = np.inf, 0.0, 0.0
    try:
        while waiter.is_alive():
            before, sent = time.monotonic() - began, pace.nitems_written(0)
            if sent >= samples:
                break
            if sent:
                origin = min(origin, time.monotonic() - began - sent / rate)
                latest = max(latest, before - sent / rate)
            early_mb = early_mb or (sent > samples / 10 and _resident_mb())
            time.sleep(_POLL_S)
        memory_mb = early_mb or _resident_mb(), _resident_mb()
        waiter.join(0 if stop else None)
    finally:
        stopping = time.monotonic()
        graph.stop()
        waiter.join()
    stop_ms = (time.monotonic() - stopping) * 1e3
    chain.raise_if_failed()
    origin = min(origin, latest)
    bins = np.searchsorted(counts.cumsum(), np.array([0.5, 0.99, 1]) * counts.sum())
    delays_ms = (((bins + 1) * _BIN_S - origin) * 1e3).tolist()
    return _Run(chain.accounts(), samples, delays_ms, (latest - origin) * 1e3, memory_mb, stop_ms)


def _slow_down(model: Model) -> None:
    """Each run now lasts _SLOWDOWN times as long as the air that it covers."""
    run, window_s = model.run, model.contract.hop / model.contract.stated_rate

    def slowly(windows: frontend.IQ) -> Any:
        until = time.monotonic() + _SLOWDOWN * len(windows) * window_s
        outputs = run(windows)
        time.sleep(max(until - time.monotonic(), 0))
        return outputs

    model.run = slowly  # type: ignore[method-assign]


def _coverage(run: _Run) -> dict[str, float]:
    accounts = run.accounts
    return {
        "seconds": run.samples / accounts.sample_rate,
        "seen_percent": 100 * (1 - accounts.skipped / accounts.air),
        "skipped_samples": accounts.skipped,
        "unaccounted_samples": run.samples - accounts.air,
        "source_most_late_ms": run.source_late_ms,
    }


def _delays(run: _Run) -> dict[str, float]:
    return dict(
        zip(("delay_median_ms", "delay_p99_ms", "delay_most_ms"), run.delays_ms, strict=True)
    )


def measure_all(
    folder: Path, model: Model, seconds: float, seed: int
) -> dict[str, dict[str, float]]:
    """The figures of three runs. It leaves `model` slow."""
    if model.contract.sample_rate != SAMPLE_RATE:
        raise ModelError(
            f"--live plays Wi-Fi, which {model.contract.name} does not name. Leave out --model."
        )
    iq = busy_air(seed)
    plain = raw_file(folder / "20", iq)
    fast = raw_file(folder / "31", frontend.resample(iq, SAMPLE_RATE, AIRT_RATE))
    long = _paced_run(fast, AIRT_RATE, seconds, model)
    quick = _paced_run(plain, SAMPLE_RATE, min(seconds, _LONGEST_S), model)
    _slow_down(model)
    slow = _paced_run(plain, SAMPLE_RATE, min(seconds, _LONGEST_S), model)
    stopped = _paced_run(plain, SAMPLE_RATE, min(seconds, 1), model, stop=True)
    memory = dict(zip(("memory_early_mb", "memory_end_mb"), long.memory_mb, strict=True))
    return {
        "31.25 MS/s": _coverage(long) | _delays(long) | memory,
        "20 MS/s": _coverage(quick) | _delays(quick),
        f"{_SLOWDOWN}x too slow": _coverage(slow) | _delays(slow) | {"stop_ms": stopped.stop_ms},
    }
