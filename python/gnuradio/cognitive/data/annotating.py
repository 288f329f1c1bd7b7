"""Write a model's guesses into one recording's SigMF metadata, with no flowgraph."""

import hashlib
import json
import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from sigmf import keys

from ..core.errors import OutputError, RecordingError
from ..core.model import Model
from . import sigmf_limits, sigmf_metadata
from .classifying import classify_plan, plan_channels, plan_offset
from .guessing import Guesses
from .recording import Recording
from .sidecars import Target, described, open_target
from .sigmf_guesses import GUESS_KEY, RUN_KEY
from .sigmf_revision import Revision, encoded
from .updating import ChangedError, check_update, update, version

logger = logging.getLogger(__name__)

_PROBES, _PROBE_SAMPLES = 16, 1024
_PAUSES_S = (0.05, 0.2, 1.0)  # for an editor that is in the middle of saving
_LEAST_BYTES = 250  # of a guess


@dataclass(frozen=True)
class Settings:
    """The options of `gr-cognitive classify` that have these names."""

    rate: float | None = None
    format: str | None = None
    frequency_hz: float | None = None
    channel: int | str | None = None
    offset_hz: float = 0.0
    window_ms: float | None = None


@dataclass(frozen=True)
class Annotated:
    """written: False if the metadata was up to date."""

    meta: Path
    guesses: int
    written: bool


def file_sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def annotate_recording(
    path: Path,
    model: Model,
    model_sha256: str,
    settings: Settings,
    force: bool = False,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Annotated:
    """force: even if this model and these settings have annotated these samples before."""
    target = open_target(path, settings.rate, settings.format, settings.frequency_hz)
    _warn_of_overrides(target.recording, settings)
    run: dict[str, Any] = {
        "model": model.contract.name,
        "model_sha256": model_sha256,
        "inputs": _fingerprint(target.recording, settings),
    }
    if not force and (count := _finished(target, run)) is not None:
        return Annotated(target.meta, count, written=False)
    check_update(target.meta)
    # The metadata is read again at the end, so none of it is held meanwhile.
    recording = replace(target.recording, sigmf={}, annotations=(), guesses=())
    target, seen = target._replace(recording=recording), _state(recording)
    guesses = _guess(recording, model, settings, on_progress)
    run["guesses"] = len(guesses)
    for pause_s in _PAUSES_S:
        try:
            return _commit(target, seen, guesses, run)
        except (ChangedError, RecordingError):
            time.sleep(pause_s)
        if target.blank:  # other samples may have taken its name
            target = open_target(path, settings.rate, settings.format, settings.frequency_hz)
    return _commit(target, seen, guesses, run)


def _warn_of_overrides(recording: Recording, settings: Settings) -> None:
    stays = "%s is not written into metadata that exists. If %s is wrong, correct it there."
    if recording.sigmf["global"].get(keys.SAMPLE_RATE_KEY) not in (None, recording.sample_rate):
        logger.warning(stays, "--rate", keys.SAMPLE_RATE_KEY)
    if any(settings.frequency_hz not in (None, each.frequency_hz) for each in recording.segments):
        logger.warning(stays, "--freq", keys.FREQUENCY_KEY)


def _layout(recording: Recording) -> list[Any]:
    segments = [(each.start, each.count, each.frequency_hz) for each in recording.segments]
    storage = recording.storage
    return [recording.sample_rate, recording.datatype, storage.offsets, storage.starts, segments]


def _state(recording: Recording) -> list[Any]:
    """All that guesses depend on."""
    return [version(recording.storage.file), *_layout(recording)]


def _fingerprint(recording: Recording, settings: Settings) -> str:
    """Of the settings and a few of the samples; a copy of the recording has the same."""
    centre_hz = settings.frequency_hz if settings.channel else None
    chosen = [settings.channel, centre_hz, settings.offset_hz, settings.window_ms]
    digest = hashlib.sha256(json.dumps([*chosen, *_layout(recording)]).encode())
    for n in range(_PROBES):
        digest.update(recording.read(n * recording.samples // _PROBES, _PROBE_SAMPLES).data)
    return digest.hexdigest()[:16]


def _finished(target: Target, run: dict[str, Any]) -> int | None:
    """The number of guesses, if all that this run would write are there."""
    root = target.recording.sigmf
    entries = sigmf_metadata.listed(root.get("annotations"))
    count = sum(isinstance(entry, dict) and GUESS_KEY in entry for entry in entries)
    last = root["global"].get(RUN_KEY)
    if target.blank or not (isinstance(last, dict) and run.items() <= last.items()):
        return None
    is_newer = target.recording.storage.file.stat().st_mtime > target.meta.stat().st_mtime
    is_whole = sigmf_metadata.is_index(last.get("guesses")) and count >= last["guesses"]
    return int(last["guesses"]) if is_whole and not is_newer else None


def _too_large(path: Path) -> OutputError:
    return OutputError(
        f"{path} would have over {sigmf_limits.MAX_METADATA_BYTES >> 20} MiB of metadata, "
        "too much to open again. Split the recording."
    )


def _guess(
    recording: Recording, model: Model, settings: Settings, on_progress: Callable[[float], None]
) -> Guesses:
    rate, window_ms = recording.sample_rate, settings.window_ms
    guesses = Guesses(model.contract, rate, bool(window_ms))

    def reached(position: int) -> None:
        if len(guesses) * _LEAST_BYTES > sigmf_limits.MAX_METADATA_BYTES:
            raise _too_large(recording.path)
        on_progress(position / recording.samples)

    if settings.channel is None:
        plan = plan_offset(recording, settings.offset_hz)
    else:
        plan = plan_channels(recording, model, settings.channel, settings.frequency_hz)
    for part in plan:
        found = classify_plan(recording, model, [part], window_ms, reached)
        guesses.add(chain.from_iterable(found), *part)
    return guesses


def _commit(target: Target, seen: list[Any], guesses: Guesses, run: dict[str, Any]) -> Annotated:
    meta, rate = target.meta, target.recording.sample_rate

    def revise(stored: bytes | None) -> Iterator[bytes]:
        if (stored := target.blank if stored is None else stored) is None:
            raise RecordingError(f"{meta} was moved or deleted meanwhile. Run again.")
        revision = Revision(meta, stored)
        del stored
        now = described(meta, revision.outline(), rate)
        if _state(now) != seen:
            raise RecordingError(
                f"The samples of {meta}, or what it says of them, changed meanwhile. "
                "Run again once the recording is complete."
            )
        size = 0
        for piece in revision.pieces(guesses.in_order(now.first_index), rate, run):
            size += len(block := encoded(piece))
            yield block
        if size > sigmf_limits.MAX_METADATA_BYTES:
            raise _too_large(meta)
        if fault := revision.fault(rate):
            logger.warning("This was kept, but breaks the SigMF schema: %s", fault)

    update(meta, revise)
    return Annotated(meta, len(guesses), written=True)
