"""Name the bursts in samples, with no flowgraph."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import frontend
from .contract import Contract
from .errors import RecordingError
from .model import DEFAULT_MODEL, Model
from .native import dsp
from .verdicts import Judge, Verdict

logger = logging.getLogger(__name__)

_BATCH = 8  # windows for each thread


def model_windows(
    chunks: Iterable[NDArray[np.complex64]], sample_rate: float, contract: Contract, batch: int
) -> Iterator[frontend.Batch]:
    """Unbroken samples, resampled, sliced and normalised as the contract says."""
    remove_dc = contract.normalization.remove_dc
    return frontend.windows(
        chunks, sample_rate, contract.sample_rate, contract.window, contract.hop, remove_dc, batch
    )


def classify_chunks(
    chunks: Iterable[NDArray[np.complex64]], sample_rate: float, model: Model
) -> Iterator[Verdict]:
    """Verdicts for a stream with no gap or retune in it, in flat memory."""
    model.check_rate(sample_rate)
    judge = Judge(model.contract)
    judge.restart(0, frontend.ratio(sample_rate, model.contract.sample_rate))
    bad_samples = 0
    for batch in model_windows(chunks, sample_rate, model.contract, _BATCH * model.threads):
        bad_samples += batch.bad_samples
        energies = dsp.slot_energies(batch.iq, batch.gains, model.contract.slot)
        yield from judge.push(model.run(batch.iq), energies, batch.valid)
    if bad_samples:
        logger.warning("Some samples were NaN or infinite, and were read as silence.")


def classify(
    iq: ArrayLike,
    sample_rate: float,
    model: str | os.PathLike[str] | Model = DEFAULT_MODEL,
    threads: int = 1,
) -> list[Verdict]:
    """One verdict for each burst, as `gr-cognitive classify` gives for the same samples.

    iq: complex samples in one dimension; an amplitude of 1 is 0 dBFS. sample_rate: in Hz.
    model: a bundled model's name, a path, or a `Model`, which saves loading it on every call
    and brings its own number of threads.
    """
    samples = np.asarray(iq)
    if samples.ndim != 1 or samples.dtype.kind != "c":
        raise RecordingError(
            f"iq is {samples.dtype} with shape {samples.shape}, not complex samples in one "
            "dimension. Combine I and Q first, as in `i + 1j * q`."
        )
    loaded = model if isinstance(model, Model) else Model(model, threads)
    return list(classify_chunks([samples], sample_rate, loaded))
