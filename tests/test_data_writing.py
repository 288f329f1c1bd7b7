"""What is written reads back, and a failure never costs an old file."""

import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import sigmf

from gnuradio.cognitive.core.errors import OutputError
from gnuradio.cognitive.data import (
    FORMATS,
    Annotation,
    check_output,
    open_recording,
    replacing,
    write_sigmf,
)

pytestmark = pytest.mark.filterwarnings("error")

IQ = np.random.default_rng(0).uniform(-0.99, 0.99, 300_000).astype(np.float32).view(np.complex64)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("datatype", [*FORMATS, "cu32_be", "ci32_le"])
def test_a_written_recording_is_valid_and_reads_back(tmp_path, datatype):
    late = Annotation(np.int64(50), np.int64(5), "802.11g", 'é "x"', np.float32(7.5))
    chunks = [
        (IQ[:100], [late, Annotation(1, 2, snr_db=np.inf)]),
        (IQ[:0], []),
        (IQ[100:], [Annotation(0, 9, "unknown")]),
    ]
    data, meta = write_sigmf(tmp_path / "2.4 GHz", iter(chunks), 20e6, "a\n}", datatype)
    assert (data.name, meta.name) == ("2.4 GHz.sigmf-data", "2.4 GHz.sigmf-meta")
    sigmf.fromfile(meta).validate()
    recording = open_recording(meta)
    assert recording.sample_rate == 20e6
    assert recording.annotations == (Annotation(1, 2), late, Annotation(100, 9, "unknown"))
    half_step = {"ci8": 2**-8, "cu8": 2**-8, "ci16": 2**-16}.get(datatype, 2**-31)
    assert abs((recording.read() - IQ).view(np.float32)).max() <= half_step


def test_integers_clip_rather_than_wrap(tmp_path):
    iq = np.array([complex(1, -3), complex(np.inf, np.nan)], np.complex64)
    data, _ = write_sigmf(tmp_path / "a.sigmf-meta", [(iq, [])], 1e6, "", "ci8")
    assert np.fromfile(data, np.int8).tolist() == [127, -128, 127, 0]


def test_memory_does_not_grow_with_the_annotations(tmp_path):
    chunks = ((IQ[:100], [Annotation(0, 1, "x" * 500)]) for _ in range(2000))
    tracemalloc.start()
    write_sigmf(tmp_path / "a", chunks, 1e6, "")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500_000


def test_either_half_is_replaced_only_by_force(tmp_path):
    for half in write_sigmf(tmp_path / "a", [(IQ[:5], [])], 1e6, ""):
        half.unlink()
        with pytest.raises(OutputError, match="--force"):
            write_sigmf(tmp_path / "a", [(IQ[:9], [])], 1e6, "")
        write_sigmf(tmp_path / "a", [(IQ[:9], [])], 1e6, "", force=True)
        assert open_recording(tmp_path / "a").samples == 9


@pytest.mark.parametrize("old_pair", [False, True])
@pytest.mark.parametrize("moment", ["chunk", "a.sigmf-data", "a.sigmf-meta"])
def test_ctrl_c_at_any_moment_changes_nothing(tmp_path, monkeypatch, old_pair, moment):
    if old_pair:
        write_sigmf(tmp_path / "a", [(IQ[:5], [])], 1e6, "old")
    before, rename = contents(tmp_path), Path.replace

    def chunks():
        yield IQ[:9], []
        if moment == "chunk":
            raise KeyboardInterrupt

    def interrupted_rename(source, target):
        if source.name == target.name == moment:
            raise KeyboardInterrupt
        rename(source, target)

    monkeypatch.setattr(Path, "replace", interrupted_rename)
    with pytest.raises(KeyboardInterrupt):
        write_sigmf(tmp_path / "a", chunks(), 1e6, "new", force=True)
    assert contents(tmp_path) == before


def test_force_never_overwrites_an_input(tmp_path):
    (source := tmp_path / "in").touch()
    (tmp_path / "soft").symlink_to(source)
    os.link(source, tmp_path / "hard")
    for name in "in", "soft", "hard":
        with pytest.raises(OutputError, match="input"):
            check_output(tmp_path / name, True, [tmp_path / "absent", source])
    check_output(tmp_path / "new", False, [source])


def test_an_output_needs_a_folder_and_cannot_be_one(tmp_path):
    with pytest.raises(OutputError, match="does not exist"):
        check_output(tmp_path / "absent" / "a", True)
    with pytest.raises(OutputError, match="is a folder"):
        check_output(tmp_path, True)


def test_replacing_gives_an_ordinary_file_or_keeps_the_old_one(tmp_path):
    (path := tmp_path / "a.png").write_text("old")
    mode = path.stat().st_mode
    with pytest.raises(OutputError, match="No space"), replacing(path) as temporary:
        temporary.write_text("half")
        raise OSError(28, "No space left on device")
    assert contents(tmp_path) == {"a.png": b"old"}
    with replacing(path) as temporary:
        assert temporary.suffix == ".png"
        temporary.write_text("new")
    assert (contents(tmp_path), path.stat().st_mode) == ({"a.png": b"new"}, mode)
