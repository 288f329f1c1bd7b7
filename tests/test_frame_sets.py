"""Sets of labelled frames: every layout, bad files, the split and the shots."""

import os
import pickle
import struct
import sys
import tracemalloc
from contextlib import contextmanager, suppress
from itertools import pairwise, permutations
from pathlib import Path

import numpy as np
import pytest
from frame_layouts import (
    noise,
    planes,
    python2_pickle,
    write_hdf5,
    write_mat73,
    write_npys,
    write_oracle,
    write_pickle,
)
from numpy.testing import assert_array_equal
from scipy.io import savemat

from gnuradio.cognitive.core.errors import InstallError, RecordingError
from gnuradio.cognitive.data.frames import FrameSet, draw_shots, open_frames, split

ROOT = Path(__file__).parents[1]

IQ = noise(12, 16)
NUMBERS = np.array([10, 2, 2, 7] * 3)
NAMES = np.array(["wifi", "am", "am", "fsk"] * 3)
GROUPS = {("QPSK", 4): planes(IQ[7:]), ("8PSK", 2): planes(IQ[3:7]), ("8PSK", -20): planes(IQ[:3])}


@pytest.fixture
def h5py():
    return pytest.importorskip("h5py")


@contextmanager
def memory_under(limit):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < limit
    finally:
        tracemalloc.stop()


def check(frames, iq, labels):
    assert (len(frames), frames.length) == iq.shape
    assert (frames.classes.dtype, frames.snr_db.dtype) == (np.int64, np.float32)
    assert [frames.labels[c] for c in frames.classes] == [str(label) for label in labels]
    for indexes in (np.arange(len(iq)), np.array([len(iq) - 1, 0, 3, 0]), np.array([], int)):
        assert frames.read(indexes).dtype == np.complex64
        assert_array_equal(frames.read(indexes), iq[indexes], strict=True)


def check_groups(frames):
    check(frames, IQ, ["8PSK"] * 7 + ["QPSK"] * 5)
    assert frames.snr_db.tolist() == [-20] * 3 + [2] * 4 + [4] * 5
    assert (frames.kind, frames.sample_rate) == ("radioml", None)


@pytest.mark.parametrize(
    ("file", "name", "protocol"),
    [
        ("RML2016.10a_dict.pkl", "RadioML 2016.10a", 0),
        ("RML2016.10b.dat", "RadioML 2016.10b", 0),
        ("2016.04C.multisnr.pkl", "RadioML 2016.04C", 2),
        ("mine.pkl", "mine", 2),
    ],
)
def test_python_2_pickles_read(tmp_path, file, name, protocol):
    written = python2_pickle(GROUPS, protocol)
    assert_array_equal(pickle.loads(written, encoding="latin-1")["QPSK", 4], GROUPS["QPSK", 4])
    (tmp_path / file).write_bytes(written)
    frames = open_frames(tmp_path / file)
    check_groups(frames)
    assert frames.name == name


@pytest.mark.parametrize("protocol", range(6))
@pytest.mark.parametrize("text", [str, str.encode, np.str_])
def test_python_3_pickles_read(tmp_path, protocol, text):
    stored = [np.asfortranarray, lambda array: array.astype(">f8"), np.array]
    groups = {
        (text(label), np.int64(snr_db)): store(array)
        for store, ((label, snr_db), array) in zip(stored, GROUPS.items(), strict=True)
    }
    frames = open_frames(write_pickle(tmp_path / "RML22.01A", groups, protocol))
    check_groups(frames)
    assert frames.name == "RML22"


def test_numpy_2_pickles_read(tmp_path):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(GROUPS, 2).replace(b"numpy.core", b"numpy._core"))
    check_groups(open_frames(tmp_path / "a.pkl"))


def test_class_files_are_put_in_recorded_order(tmp_path):
    iq = planes(IQ).astype(np.float16)
    np.savez(tmp_path / "8PSK.npz", iq=iq[5::-1], snr=[2, 2, 2, 0, 0, 0], row=[2, 1, 0] * 2)
    np.savez(tmp_path / "QPSK.npz", iq=iq[6:], snr=[0] * 6, row=range(6))
    frames = open_frames(tmp_path)
    check(frames, np.complex64(iq[:, 0] + 1j * iq[:, 1]), ["8PSK"] * 6 + ["QPSK"] * 6)
    assert frames.snr_db.tolist() == [0] * 3 + [2] * 3 + [0] * 6


def test_2018_has_the_corrected_classes(tmp_path, h5py):
    y, z = np.eye(24, dtype=int)[[0, 3, 17, 23] * 3], np.arange(12)[:, None]
    frames = open_frames(write_hdf5(tmp_path / "GOLD.hdf5", X=planes(IQ, 2), Y=y, Z=z))
    check(frames, IQ, ["OOK", "BPSK", "AM-SSB-WC", "OQPSK"] * 3)
    assert (frames.name, frames.kind, len(frames.labels)) == ("RadioML 2018.01a", "radioml", 24)
    assert_array_equal(frames.snr_db, range(12))


def test_2018_is_streamed(tmp_path, h5py):
    count = 200_000
    y = np.eye(24, dtype=np.int64)[np.arange(count) % 24]
    path = write_hdf5(tmp_path / "GOLD.hdf5", Y=y, Z=np.zeros((count, 1), np.int8))
    with h5py.File(path, "a") as file:
        file.create_dataset("X", (count, 1024, 2), "f4")
    with memory_under(y.nbytes / 2):
        frames = open_frames(path)
        assert frames.read(np.arange(0, count, 700)).shape == (286, 1024)
    assert_array_equal(frames.classes, y.argmax(axis=1))


def write(form, folder, **arrays):
    path = folder / f"set.{form[:3]}"
    if form in ("hdf5", "mat73"):
        pytest.importorskip("h5py")
    if form == "npy":
        return write_npys(folder, "set_", **arrays) / "set_data.npy"
    if form == "hdf5":
        texts = {k: v.astype("S") for k, v in arrays.items() if v.dtype.kind == "U"}
        return write_hdf5(path, **arrays | texts)
    {
        "npz": lambda: np.savez(path, **arrays),
        "mat": lambda: savemat(path, arrays),
        "mat73": lambda: write_mat73(path, **arrays),
        "pkl": lambda: write_pickle(path, arrays),
    }[form]()
    return path


FORMS = ["npz", "npy", "mat", "mat73", "hdf5", "pkl"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("data", "label", "expected"),
    [
        (IQ, NUMBERS, NUMBERS),
        (planes(IQ), NAMES, NAMES),
        (planes(IQ, 2)[:, None], NUMBERS[:, None].astype(float), NUMBERS),
        (planes(IQ), np.eye(11)[NUMBERS], NUMBERS),
        (planes(IQ), np.eye(2)[NUMBERS % 2], NUMBERS % 2),
    ],
)
def test_arrays_read_in_every_format(tmp_path, form, data, label, expected):
    frames = open_frames(write(form, tmp_path, data=data, label=label))
    check(frames, IQ, expected)
    assert (frames.name, frames.kind) == ("set", "arrays")
    assert frames.labels == tuple(map(str, np.unique(expected)))
    assert np.isnan(frames.snr_db).all()


@pytest.mark.parametrize(
    ("form", "label"),
    [
        ("mat", NAMES.astype(object)),
        ("mat73", NAMES.tolist()),
        ("pkl", NAMES.astype(object)),
        ("pkl", NAMES.tolist()),
    ],
)
def test_labels_may_be_cells_objects_or_lists(tmp_path, form, label):
    check(open_frames(write(form, tmp_path, data=IQ, label=label)), IQ, NAMES)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_axis_order_is_found(tmp_path, order):
    path = write("npy", tmp_path, data=planes(IQ).transpose(order), label=NAMES, snr=NUMBERS)
    check(open_frames(path), IQ, NAMES)
    assert_array_equal(open_frames(tmp_path).snr_db, NUMBERS)


def test_options_settle_what_is_ambiguous(tmp_path):
    path = write("npz", tmp_path, x=planes(IQ[:, :12]).T, y=NAMES)
    options = {}
    for option, value in {"data_key": "x", "label_key": "y", "axes": "tcn"}.items():
        with pytest.raises(RecordingError, match="--" + option.replace("_", "-")):
            open_frames(path, **options)
        options[option] = value
    check(open_frames(path, **options), IQ[:, :12], NAMES)
    with pytest.raises(RecordingError, match="cannot have the axes 'ntc'"):
        open_frames(path, **options | {"axes": "ntc"})


def test_a_set_keeps_its_own_split(tmp_path):
    for name, rows in {"train": slice(9), "val": slice(9, 11), "test": slice(11, 12)}.items():
        write_npys(tmp_path / name, data=planes(IQ)[rows], label=NAMES[rows], snr=NUMBERS[rows])
    frames = open_frames(tmp_path)
    check(frames, IQ, NAMES)
    parts = split(frames)
    assert (*parts.train, -1, *parts.validation, -1, *parts.test) == (*range(9), -1, 9, 10, -1, 11)
    (tmp_path / "val/label.npy").unlink()
    with pytest.raises(RecordingError, match=r"label\.npy is missing"):
        open_frames(tmp_path)


@pytest.mark.parametrize("level", [1e-4, 1, 3000])
@pytest.mark.parametrize(
    "store", [np.complex64, np.complex128, lambda iq: np.complex128(iq) * (1 + 1e-9)]
)
def test_oracle_reads_as_what_it_really_holds(tmp_path, store, level):
    runs = noise(3, 300) * np.float32(level)
    for iq, (serial, run) in zip(
        runs, [("3123D52", 2), ("3123D52", 10), ("3124E4A", 1)], strict=True
    ):
        write_oracle(tmp_path / "2ft", serial, run, store(iq))
    for folder in (tmp_path, tmp_path / "2ft"):
        frames = open_frames(folder)
        check(frames, runs[:, :256].reshape(6, 128), ["3123D52"] * 4 + ["3124E4A"] * 2)
        assert (frames.kind, frames.sample_rate) == ("oracle", 5e6)


def test_damaged_oracle_is_refused(tmp_path):
    path = write_oracle(tmp_path, "A", 1, np.complex128(noise(256)))
    for damage, message in [
        (lambda: write_oracle(tmp_path, "B", 1, noise(256), 1e6), "different sample rates"),
        (lambda: os.truncate(path, 4088), "whole complex128"),
        (lambda: os.truncate(path, 0), "0 bytes"),
        (lambda: path.with_suffix(".sigmf-meta").write_text("[]"), "damaged"),
        (path.with_suffix(".sigmf-meta").unlink, "is missing"),
    ]:
        damage()
        with pytest.raises(RecordingError, match=message):
            open_frames(tmp_path)


class Reduces:
    def __init__(self, *recipe):
        self.recipe = recipe

    def __reduce__(self):
        return self.recipe


@pytest.mark.parametrize("protocol", range(6))
def test_a_pickle_never_runs_code(tmp_path, protocol):
    hostile = Reduces(os.mkdir, (str(tmp_path / "ran"),))
    for label in (hostile, np.array([hostile])):
        path = write_pickle(tmp_path / "a.pkl", {"data": IQ, "label": label}, protocol)
        with pytest.raises(RecordingError, match=r"mkdir.*can run code"):
            open_frames(path)
    assert not (tmp_path / "ran").exists()


def doubled(kind):
    value = kind([0])
    for _ in range(60):
        value = kind([value, value])
    return value


RECONSTRUCT, EMPTY, _ = np.zeros(1).__reduce__()
GREEDY = {
    "shape": Reduces(RECONSTRUCT, (np.ndarray, (1 << 30,), b"b")),
    "state": Reduces(RECONSTRUCT, EMPTY, (1, (1 << 30,), np.dtype("f4"), False, b"1234")),
    "objects": Reduces(RECONSTRUCT, EMPTY, (1, (1 << 27,), np.dtype(object), False, [1])),
    "constructor": Reduces(np.ndarray, ((1 << 30,),)),
    "pointers": Reduces(np.ndarray, ((1,), np.dtype(object), b"AAAAAAAA")),
    "fields": np.zeros(3, [("a", object)]),
    "repeats": [np.zeros((2, 10_000))] * 1000,
    "lists": doubled(list),
    "tuples": doubled(tuple),
}
RAW = {
    "bytes": b"\x80\x04\x8e" + struct.pack("<Q", 1 << 30),
    "bytearray": b"\x80\x05\x96" + struct.pack("<Q", 1 << 30),
    "frame": b"\x80\x04\x95" + struct.pack("<Q", 1 << 30),
    "memo": b"\x80\x02}r" + struct.pack("<I", 1 << 27) + b".",
    "deep key": b"\x80\x02})" + b"\x85" * 300_000 + b"Ns.",
    "attribute": b"cnumpy\ndtype\n(dVa\nI1\nsb.",
}


@pytest.mark.parametrize("case", [*GREEDY, *RAW])
def test_a_small_pickle_cannot_take_much_memory(tmp_path, case):
    path = tmp_path / "a.pkl"
    path.write_bytes(RAW.get(case) or pickle.dumps({"data": GREEDY[case], "label": NUMBERS}))
    with memory_under(5e6), pytest.raises(RecordingError):
        open_frames(path)


@pytest.mark.parametrize("way", ["link", "nested link", "storage", "virtual"])
def test_hdf5_reads_no_other_file(tmp_path, h5py, way):
    other = str(write_hdf5(tmp_path / "other.h5", data=IQ))
    with h5py.File(write_hdf5(tmp_path / "a.h5", label=NUMBERS), "a") as file:
        if way == "link":
            file["data"] = h5py.ExternalLink(other, "data")
        elif way == "nested link":
            file["group/data"] = h5py.ExternalLink(other, "data")
            file["data"] = h5py.SoftLink("/group/data")
        elif way == "storage":
            file.create_dataset("data", (12, 2, 4), "u1", external=other)
        else:
            layout = h5py.VirtualLayout(IQ.shape, IQ.dtype)
            layout[:] = h5py.VirtualSource(other, "data", IQ.shape)
            file.create_virtual_dataset("data", layout)
    with pytest.raises(RecordingError, match=r"other files|no array called 'data'"):
        open_frames(tmp_path / "a.h5")


def test_hdf5_that_was_never_written_is_refused(tmp_path, h5py):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("data", (1 << 27, 16), "c8")
        file.create_dataset("label", (1 << 27,), "i8")
    with pytest.raises(RecordingError, match="too small"):
        open_frames(tmp_path / "a.h5")


def test_missing_h5py_says_what_to_install(tmp_path, monkeypatch):
    (tmp_path / "a.h5").write_bytes(b"\x89HDF\r\n\x1a\n")
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(InstallError, match=r"\[radiollm\]"):
        open_frames(tmp_path / "a.h5")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": NUMBERS[:11]}, "but 11 labels"),
        ({"snr": NUMBERS[:11]}, "one SNR for each frame"),
        ({"snr": NAMES}, "not real numbers"),
        ({"label": NUMBERS / 4}, "whole numbers or text"),
        ({"label": NUMBERS * np.nan}, "whole numbers or text"),
        ({"label": np.ones((12, 3))}, "not one-hot"),
        ({"label": NAMES.astype(object)}, "plain arrays"),
        ({"data": IQ.real}, r"as \(frames, 2, samples\)"),
        ({"data": np.zeros((12, 3, 16))}, r"as \(frames, 2, samples\)"),
        ({"data": IQ[:0], "label": NUMBERS[:0]}, "no samples"),
        ({"data": NAMES}, "not numbers"),
    ],
)
def test_wrong_arrays_are_refused(tmp_path, change, message):
    with pytest.raises(RecordingError, match=message):
        open_frames(write("npz", tmp_path, **{"data": IQ, "label": NUMBERS} | change))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300])
def test_frames_that_are_not_finite_are_refused(tmp_path, form, value):
    data = np.complex128(IQ)
    data[5, 3] = value
    with pytest.raises(RecordingError, match="NaN or infinite"):
        open_frames(write(form, tmp_path, data=data, label=NUMBERS)).read(np.array([5]))


@pytest.mark.parametrize("form", FORMS)
def test_a_file_cut_short_is_refused(tmp_path, form):
    path = write(form, tmp_path, data=IQ, label=NUMBERS)
    for size in (path.stat().st_size - 9, 700, 130, 5, 0):
        os.truncate(path, size)
        with pytest.raises(RecordingError, match=path.name):
            open_frames(path)


def test_a_damaged_pickle_raises_nothing_else(tmp_path):
    rng = np.random.default_rng(0)
    whole = np.frombuffer(pickle.dumps({k: v[:1, :, :2] for k, v in GROUPS.items()}), np.uint8)
    for _ in range(300):
        damaged = whole.copy()
        damaged[rng.integers(len(whole))] = rng.integers(256)
        damaged.tofile(tmp_path / "a.pkl")
        with suppress(RecordingError):
            open_frames(tmp_path / "a.pkl").read(np.array([0]))


def test_what_is_no_data_set_is_refused(tmp_path):
    (tmp_path / "a.txt").write_text("Notes")
    (tmp_path / "a.tar.bz2").write_bytes(b"BZh9")
    write_pickle(tmp_path / "list.pkl", [IQ, NUMBERS])
    write_pickle(tmp_path / "mixed.pkl", {("a", 0): planes(IQ), ("b", 0): planes(IQ[:, :8])})
    for name, message in {
        "absent": "is missing",
        ".": "Pass a folder that does",
        "a.txt": "not a set of labelled frames",
        "a.tar.bz2": "Unpack it",
        "list.pkl": "not of a dict",
        "mixed.pkl": "one length",
    }.items():
        with pytest.raises(RecordingError, match=message):
            open_frames(tmp_path / name)


@pytest.mark.parametrize("indexes", [[12], [-1], [0.5], [True]])
def test_a_bad_index_raises(tmp_path, indexes):
    with pytest.raises(IndexError):
        open_frames(write("npz", tmp_path, data=IQ, label=NUMBERS)).read(np.array(indexes))


def mixed_set(rng):
    """(frames, each frame's group): three classes at three SNRs, interleaved, of any size."""
    groups = rng.permutation(np.arange(9).repeat(rng.integers(5, rng.choice([9, 300]), 9)))
    snr_db = np.float32([-2, 0, np.nan])[groups % 3]
    return FrameSet("mixed", "arrays", ("a", "b", "c"), 1, groups // 3, snr_db, None, None), groups


@pytest.mark.parametrize("seed", range(20))
def test_the_split_is_three_runs_with_gaps_in_each_group(seed):
    frames, groups = mixed_set(np.random.default_rng(seed))
    parts = split(frames)
    for group in range(9):
        members = np.flatnonzero(groups == group)
        runs = [
            np.flatnonzero(np.isin(members, part))
            for part in (parts.train, parts.validation, parts.test)
        ]
        assert all((np.diff(run) == 1).all() for run in runs)
        assert (runs[0][0], runs[2][-1]) == (0, len(members) - 1)
        assert all(later[0] - earlier[-1] == 2 for earlier, later in pairwise(runs))
        assert (
            len(runs[1]) == len(runs[2]) == pytest.approx(max(1, (len(members) - 2) / 10), abs=0.5)
        )


def test_a_class_too_small_to_split_is_named():
    classes, snr_db = np.array([0] * 5 + [1] * 4), np.full(9, 6, np.float32)
    with pytest.raises(RecordingError, match=r"4 frame\(s\) of class b at 6 dB"):
        split(FrameSet("small", "arrays", ("a", "b"), 1, classes, snr_db, None, None))


@pytest.mark.parametrize("seed", range(5))
def test_shots_are_counted_by_group_and_nested(seed):
    frames, groups = mixed_set(np.random.default_rng(seed))
    train = split(frames).train
    sizes = np.bincount(groups[train])

    def draw(shots, seed=1):
        return draw_shots(frames, train, shots, np.random.default_rng(seed))

    for shots in (1, 3, 100):
        assert_array_equal(np.bincount(groups[draw(shots)]), np.minimum(sizes, shots))
    share = np.maximum(np.rint(np.bincount(frames.classes[train]) * 0.1), 1)
    assert_array_equal(np.bincount(frames.classes[draw(0.1)]), share)
    assert set(draw(1)) <= set(draw(3)) <= set(draw(100)) <= set(train)
    assert set(draw(0.1)) <= set(draw(0.5))
    assert set(draw(1)) != set(draw(1, seed=2))
    assert len(draw_shots(frames, train[:0], 1, np.random.default_rng(0))) == 0
    for shots in (0, -1, 2.5, np.nan, np.inf):
        with pytest.raises(RecordingError, match="Cannot draw"):
            draw(shots)


def test_no_half_of_a_real_frame_is_in_two_parts():
    folder = ROOT.parent / "shared/data/modulation/radioml-2016.04c"
    if not folder.is_dir():
        pytest.skip("the copy of RadioML 2016.04C in ../shared/data/modulation is not here")
    frames = open_frames(folder)
    assert (frames.name, len(frames), len(frames.labels)) == ("RadioML 2016.04C", 87_240, 8)
    parts = split(frames)
    train, validation, test = (
        {hash(half.tobytes()) for half in frames.read(part).reshape(-1, 64)}
        for part in (parts.train, parts.validation, parts.test)
    )
    assert len(train) < 1.01 * len(parts.train), "neighbours should share a half"
    assert not (train & test or train & validation or validation & test)
