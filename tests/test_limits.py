"""Files that ask for too much are refused in little time and memory, and reach no other folder."""

import io
import json
import os
import tarfile
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import onnx
import own_graphs
import pytest
import tiny_models
from test_data_reading import archive, metadata, pair, reads_right, refused, stored

from gnuradio.cognitive.core.contract import METADATA_KEY
from gnuradio.cognitive.core.session import open_session
from gnuradio.cognitive.data import sigmf_limits

# Prints each refusal with its CPU seconds, with 300 MB allowed beyond what the imports took.
CAPPED = """
import json, resource, sys, time
from pathlib import Path
import psutil
from gnuradio.cognitive import CognitiveError, Model, open_recording
from gnuradio.cognitive.adopt.reading import OnnxFile
from gnuradio.cognitive.data.frames import open_frames
Model("modulation")
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + (300 << 20),) * 2)
openers = {".onnx": Model, ".plain": OnnxFile, ".npz": open_frames}
for path in map(Path, sys.argv[1:]):
    began = time.process_time()
    try:
        openers.get(path.suffix, open_recording)(path)
    except CognitiveError as error:
        print(json.dumps([path.name, [str(error), time.process_time() - began]]))
"""


def header(kind, size, name="a"):
    info = tarfile.TarInfo(name)
    info.type, info.size = kind, size
    return info.tobuf(tarfile.GNU_FORMAT)


def with_contract(**changes):
    model = onnx.load(tiny_models.frame_classifier(Path("tiny")))
    (entry,) = (each for each in model.metadata_props if each.key == METADATA_KEY)
    entry.value = json.dumps(json.loads(entry.value) | changes)
    return model.SerializeToString()


def with_weights_in(location, copies=1):
    model = onnx.load(own_graphs.write("tiny", ["n", 2, 128]))
    for n in range(copies):
        tensor = model.graph.initializer.add(name=f"far{n}", data_type=1, dims=[4], data_location=1)
        tensor.external_data.add(key="location", value=location)
        model.graph.output.add(name=tensor.name).type.tensor_type.elem_type = 1
    return model.SerializeToString()


def zip_bomb():
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("data.npy", bytes(1 << 20))
        packed.filelist[0].file_size = 3 << 30
    return out.getvalue()


def greedy():
    """By name: the file's start, its size if a hole follows, and what the refusal names."""
    meta, huge = json.dumps(metadata()).encode(), 8 << 30
    shared = tarfile.TarInfo.create_pax_global_header({str(n): "" for n in range(50_000)})
    return {
        "size.sigmf-meta": (meta, huge, "1024 MiB"),
        "values.sigmf-meta": (b"[" + b"[]," * (34 << 20), 1 << 30, "values"),
        "captures.sigmf-meta": (b'{"captures": [' + b"{}," * 2**20 + b"{}]}", 0, "captures"),
        "deep.sigmf-meta": (b"[" * 10**6, 0, "nested"),
        "nested.sigmf-meta": (meta[:-1] + b',"x":' + b"[" * 100 + b"]" * 100 + b"}", 0, "nested"),
        "name.sigmf": (header(tarfile.GNUTYPE_LONGNAME, huge // 2), huge, "2 MiB"),
        "pax.sigmf": (header(tarfile.XHDTYPE, huge // 2), huge, "2 MiB"),
        "files.sigmf": (header(tarfile.REGTYPE, 0) * 5000, 0, "2 MiB"),
        "shared.sigmf": (shared + header(tarfile.REGTYPE, 0) * 2000, 0, "attributes"),
        "meta.sigmf": (header(tarfile.REGTYPE, huge // 2, "a.sigmf-meta"), huge, "1024 MiB"),
        "size.onnx": (b"", huge, "2 GiB"),
        "window.onnx": (with_contract(window=2**21), 0, "window"),
        "batch.onnx": (with_contract(batch=2**30), 0, "batch"),
        "labels.onnx": (with_contract(labels=list(map(str, range(10**5)))), 0, "labels"),
        "repeats.plain": (with_weights_in("values.sigmf-meta", 3), 0, "2 GB"),
        "bomb.npz": (zip_bomb(), 0, "100 times"),
    }


def test_past_a_limit_the_refusal_takes_little_time_and_memory(python, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, (start, size, _) in (cases := greedy()).items():
        Path(name).write_bytes(start)
        os.truncate(name, size or len(start))
    result = python("-c", CAPPED, *cases)
    refusals = dict(map(json.loads, result.stdout.splitlines()))
    assert list(refusals) == list(cases), result.stderr
    for name, (message, cpu_s) in refusals.items():
        Path(name).unlink()
        assert cases[name][2] in message.partition(name)[2] and cpu_s < 1, (name, cpu_s)


def test_metadata_at_the_limits_opens(tmp_path, monkeypatch):
    monkeypatch.setattr(sigmf_limits, "MAX_VALUES", 150)  # below its size, so they are counted
    root = metadata() | {"x": json.loads("[" * 99 + "]" * 99)}
    reads_right(archive(tmp_path, {"a.sigmf-data": stored("ci16"), "a.sigmf-meta": root}))


def test_the_highest_rate_that_is_resampled_takes_bounded_buffers(main, tmp_path):
    tracemalloc.start()
    status = main("watch", pair(tmp_path, sample_rate=1.9e10), "--allow", "")[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert status == 0 and peak < 300 << 20


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE])
def test_an_archives_links_are_not_followed(tmp_path, kind):
    outside = pair(tmp_path).with_suffix(".sigmf-data")
    with tarfile.open(path := archive(tmp_path, {"a.sigmf-meta": metadata()}), "a") as tar:
        link = tarfile.TarInfo(outside.name)
        link.type, link.linkname = kind, str(outside)
        tar.addfile(link)
    refused("missing", path)


@pytest.mark.parametrize("folder", ["../", "{}/"])
def test_an_archives_names_put_nothing_in_another_folder(main, tmp_path, folder):
    (inner := tmp_path / "inner").mkdir()
    stem = folder.format(tmp_path) + "b.sigmf-"
    path = archive(inner, {stem + "meta": metadata(sample_rate=20e6), stem + "data": bytes(4000)})
    assert main("annotate", path)[0] == 0
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["a.sigmf", "a.sigmf-meta", "inner"]


@pytest.mark.parametrize("name", ["..", "../a.dat", "{}/a.dat", "..\\a.dat", "sub/a.dat"])
def test_a_dataset_names_nothing_outside_its_folder(tmp_path, name):
    (inner := tmp_path / "inner").mkdir()
    (tmp_path / "a.dat").write_bytes(stored("ci16"))
    refused("same folder|missing", pair(inner, dataset=name.format(tmp_path)))


def test_a_model_names_no_other_file_whatever_the_runtime_would_allow(main, tmp_path):
    np.ones(4, np.float32).tofile(outside := tmp_path / "outside")
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/link").symlink_to(outside)
    for location in "outside", "../outside", str(outside), "link":
        (path := tmp_path / "inner/a.onnx").write_bytes(with_weights_in(location))
        assert "never read" in main("classify", "x", "--model", path)[2]
        assert "cannot be used" in main("models", "inspect", path)[2]


def test_a_tensor_may_be_called_location(tmp_path):
    text = "(float[1] x) => (float[1] location) { location = Neg(x) }"
    session = open_session(Path(own_graphs.from_text(tmp_path / "a.onnx", text)).read_bytes())
    assert session.run(["location"], {"x": np.ones(1, np.float32)}) == [-1]
