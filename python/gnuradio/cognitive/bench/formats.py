"""Each file format, beside NumPy on plain cf32. The files stay in the page cache."""

import pickle
import tarfile
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy import io

from ..data import FORMATS, open_recording, write_sigmf
from ..data.frames import open_frames
from ..synth.units import IQ, SAMPLE_RATE, noise
from . import air
from .setting import HDF5, Bench
from .timing import Job

_FRAME, _CHUNK = 128, 1 << 18


def _read(path: Path, rate: float | None = None) -> None:
    recording = open_recording(path, rate)
    for segment in recording.segments:
        deque(recording.chunks(segment), 0)


def _numpy_read(path: Path) -> None:
    with path.open("rb") as file:
        while len(np.fromfile(file, np.complex64, _CHUNK)):
            pass


def _writes(folder: Path, iq: IQ) -> Iterator[Job]:
    def job(name: str, stem: str, write: Callable[[], object]) -> Job:
        def run() -> None:
            for old in folder.glob(f"{stem}.*"):  # a file system may flush a file that replaces one
                old.unlink()
            write()

        return Job(f"write: {name}", len(iq), run)

    chunks = [(iq[at : at + _CHUNK], ()) for at in range(0, len(iq), _CHUNK)]
    yield job("NumPy, cf32", "numpy", partial(iq.tofile, folder / "numpy.cf32"))
    for name in FORMATS:
        write = partial(write_sigmf, folder / name, chunks, SAMPLE_RATE, "", name)
        yield job(f"SigMF, {name}", name, write)


def _reads(folder: Path, iq: IQ) -> Iterator[Job]:
    """Of the files that `_writes` made, and the same samples in other containers."""
    reads: dict[str, Callable[[], None]] = {
        "NumPy, cf32": partial(_numpy_read, folder / "numpy.cf32")
    }
    for name in FORMATS:
        (raw := folder / f"raw.{name}").hardlink_to(folder / f"{name}.sigmf-data")
        reads[f"SigMF, {name}"] = partial(_read, folder / f"{name}.sigmf-meta")
        reads[f"raw, {name}"] = partial(_read, raw, SAMPLE_RATE)
    with tarfile.open(folder / "archive.sigmf", "w", dereference=True) as archive:
        for path in folder.glob("ci16.sigmf-*"):
            archive.add(path, f"archive/archive{path.suffix}")
    reads["SigMF archive, ci16"] = partial(_read, folder / "archive.sigmf")
    for name, kind in ("cu8", "uint8"), ("ci16", "int16"), ("cf32", "float32"):
        pairs = np.fromfile(folder / f"raw.{name}", kind).reshape(-1, 2)
        io.wavfile.write(path := folder / f"{kind}.wav", round(SAMPLE_RATE), pairs)
        reads[f"WAV, {kind}"] = partial(_read, air.settled(path))
    return (Job(f"read: {name}", len(iq), read) for name, read in reads.items())


def _frame_reads(bench: Bench, iq: IQ) -> Iterator[Job]:
    """Opening a set, and reading every frame."""
    count, folder = len(iq) // _FRAME // 2 * 2, bench.folder
    data = iq[: count * _FRAME].view(np.float32).reshape(count, _FRAME, 2).swapaxes(1, 2).copy()
    arrays = {"data": data, "label": np.arange(count) % 2}
    paths = {kind: folder / f"frames.{kind}" for kind in ("npz", "mat", "pkl")}
    for key, array in arrays.items():
        np.save(folder / f"frames_{key}.npy", array)
    paths["npy"] = folder / "frames_data.npy"
    np.savez(paths["npz"], **arrays)
    io.savemat(paths["mat"], arrays)
    paths["pkl"].write_bytes(pickle.dumps({("BPSK", 0): data[::2], ("QPSK", 0): data[1::2]}))
    if bench.has(HDF5, "HDF5"):
        import h5py

        with h5py.File(paths.setdefault("hdf5", folder / "frames.hdf5"), "w") as file:
            file.update(arrays)

    def read(path: Path) -> None:
        open_frames(path).read(np.arange(count))

    yield Job("frames: NumPy, npy", count * _FRAME, partial(np.load, paths["npy"]))
    for kind, path in paths.items():
        yield Job(f"frames: {kind}", count * _FRAME, partial(read, air.settled(path)))


def groups(bench: Bench) -> Iterator[list[Job]]:
    iq = noise(bench.size(4e6), np.random.default_rng(bench.seed)) * np.float32(0.05)
    yield list(_writes(bench.folder, iq))
    yield list(_reads(bench.folder, iq))
    yield list(_frame_reads(bench, iq[: bench.size(2e6)]))
