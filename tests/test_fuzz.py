"""Every parser of ours, under seeded damage, gives a sound result or a CognitiveError.

FUZZ=100 runs a hundred times as many cases.
"""

import copy
import json
import os
import pickle
import random
import re
import tarfile
from contextlib import contextmanager, suppress
from pathlib import Path

import frame_layouts
import numpy as np
import own_graphs
import pytest
import tiny_models
from test_contract import VALUES
from test_data_reading import archive, at, core, metadata, pair, stored, wav

from gnuradio.cognitive import CognitiveError, Model
from gnuradio.cognitive.adopt.layout import Layout
from gnuradio.cognitive.data import open_recording, parse_rate
from gnuradio.cognitive.data.annotating import Settings, annotate_recording
from gnuradio.cognitive.data.captures import parse_time
from gnuradio.cognitive.data.denoising import denoise_recording
from gnuradio.cognitive.data.frames import open_frames
from gnuradio.cognitive.data.json_text import Members

pytestmark = pytest.mark.filterwarnings("ignore:invalid .*escape sequence")  # from pickle

STORED = Path(__file__).with_name("stored")
WORDS = [b"", b"\0", b"\0" * 4, b"\xff" * 4, b"\xff\xff\xff\x7f", b"\x80", b"-1", b"9" * 11]
WORDS += [b'"', b",", b"[", b"]", b"{", b"}", b"\\", b"\n", b" ", b"e9", b"data", b"../"]


def cases(count):
    return map(random.Random, range(count * int(os.environ.get("FUZZ", "1"))))


def damaged(rng, whole, head=None):
    """head: the bytes that matter most. Half the cases keep their length."""
    data, in_place = bytearray(whole), rng.random() < 0.5
    for _ in range(rng.choice([1, 1, 2, 4])):
        place = rng.randrange(head or len(whole))
        word = rng.choice([rng.choice(WORDS), rng.randbytes(1), bytes([rng.randrange(32, 127)])])
        data[place : place + (len(word) if in_place else rng.randrange(5))] = word
    return bytes(data[: rng.randrange(len(data) + 1)] if rng.random() < 0.1 else data)


def altered(rng, root):
    """JSON with a few values replaced or removed."""
    parts = [root := copy.deepcopy(root)]
    for part in parts:
        values = part.values() if isinstance(part, dict) else part
        parts += [value for value in values if value and isinstance(value, dict | list)]
    for part in filter(None, rng.choices(parts, k=rng.choice([1, 2, 3]))):
        key = rng.choice(list(part) if isinstance(part, dict) else range(len(part)))
        part[key] = copy.deepcopy(rng.choice([*VALUES, 300, 700, 999]))
        if rng.random() < 0.2:
            del part[key]
    return root


@contextmanager
def refusing():
    try:
        yield
    except CognitiveError as error:
        assert str(error)


def read_whole(path, **options):
    recording = open_recording(path, **options)
    read = sum(len(iq) for segment in recording.segments for iq in recording.chunks(segment))
    assert read == recording.length > 0 and recording.sample_rate > 0
    spans = (*recording.annotations, *recording.guesses)
    assert all(0 <= each.start <= each.start + each.count <= read for each in spans)
    return recording


def test_wav(tmp_path):
    styles = "plain", "extensible", "rf64", "killed"
    seeds = [
        wav(tmp_path, kind, style).read_bytes() for kind in ("ci24", "cf32") for style in styles
    ]
    for rng in cases(400):
        (path := tmp_path / "a.wav").write_bytes(data := damaged(rng, rng.choice(seeds), 100))
        with refusing():
            read_whole(path)
        reader, writer = os.pipe()
        os.write(writer, data)
        os.close(writer)
        with refusing():
            read_whole(f"/dev/fd/{reader}", pipes=True)
        os.close(reader)


def test_archives(tmp_path):
    members = {"é/a.sigmf-meta": metadata(), "é/a.sigmf-data": stored("ci16")}
    whole = (path := archive(tmp_path, members)).read_bytes()
    headers = [m.start() - 257 for m in re.finditer(b"ustar", whole)]
    for rng in cases(400):
        data = bytearray(whole)
        start = rng.choice(headers) + rng.choice([0, 0, 120, 156, 512])
        data[start : start + 16] = damaged(rng, data[start : start + 16]).ljust(16)[:16]
        if rng.random() < 0.2:
            data[rng.choice(headers) + 156] = rng.choice(b"0123567LKSxg")
        for start in headers:  # or the checksums would stop nearly every case
            data[start + 148 : start + 156] = b"%06o\0 " % tarfile.calc_chksums(data[start:])[0]
        path.write_bytes(data)
        with refusing():
            read_whole(path)


def test_sigmf_through_the_jobs_that_copy_and_revise_it(tmp_path):
    classifier = Model(tiny_models.frame_classifier(tmp_path / "c.onnx"))
    denoiser = Model(tiny_models.identity(tmp_path / "d.onnx"))
    captures = [core(sample_start=n, header_bytes=4, global_index=n, **at("00")) for n in (9, 500)]
    captures[1] |= core(frequency=1e9)
    annotations = [core(sample_start=10, sample_count=2, label="x"), core(sample_start=600)]
    meta = pair(tmp_path, captures=captures, annotations=annotations, offset=9, trailing_bytes=2)
    annotate_recording(meta, classifier, "", Settings())
    root, whole = json.loads(meta.read_text()), 0
    for rng in cases(80):
        text = json.dumps(altered(rng, root)).encode()
        meta.write_bytes(damaged(rng, text) if rng.random() < 0.2 else text)
        written = []
        with refusing():
            before = read_whole(meta)
            written += denoise_recording(before, tmp_path / "out", denoiser, force=True)[:1]
            written += [annotate_recording(meta, classifier, "", Settings(), force=True).meta]
            whole += 1
        for again in map(read_whole, written):
            assert (again.segments, again.annotations) == (before.segments, before.annotations)
    assert whole > 20


def test_json_is_edited_only_where_the_standard_parser_agrees():
    whole = json.dumps(metadata([core(sample_start=0)], [{"a": [1, "]"]}, 2]), indent=1).encode()
    for rng in cases(2000):
        text = damaged(rng, whole).decode("latin-1")
        try:
            root = json.loads(text)
        except ValueError:
            with pytest.raises(ValueError):
                Members(text)
        else:
            members = Members(text)
            assert {key: json.loads(members.text_of(key)) for key in members.spans} == root
            assert json.loads("".join(members.changed({"new": ["1"]}))) == root | {"new": 1}


def test_rates_times_and_layouts():
    for rng in cases(2000):
        with refusing():
            assert 0 < parse_rate(damaged(rng, b"30.72e-1 MS/s").decode("latin-1")) <= 1e12
        stamp = rng.choice([b"2024-01-31T12:00:00.25+01:00", b"0001-01-01T00:00:00Z"])
        time = parse_time(damaged(rng, stamp).decode("latin-1"))
        assert time is None or abs(time.seconds) < 1e12
        layout = None
        with suppress(ValueError):
            layout = Layout.parse(damaged(rng, b"N,1,2,L").decode("latin-1"))
        assert layout is None or Layout.parse(str(layout)) == layout


@pytest.mark.parametrize("kind", ["pkl", "py2.pkl", "npz", "_data.npy"])
def test_frame_sets(tmp_path, kind):
    iq, labels = frame_layouts.noise(3, 4), np.array(["a", "b", "a"])
    groups = {("a", 0): frame_layouts.planes(iq)}
    np.savez(tmp_path / "a.npz", data=iq, label=labels)
    frame_layouts.write_npys(tmp_path, "a.", _data=iq, _label=labels)
    seeds = {
        "pkl": [
            pickle.dumps(each, n)
            for each in (groups, {"data": iq, "label": labels})
            for n in range(6)
        ],
        "py2.pkl": [frame_layouts.python2_pickle(groups, n) for n in (0, 2)],
    }.get(kind) or [(tmp_path / f"a.{kind}").read_bytes()]
    for rng in cases(200):
        (path := tmp_path / f"a.{kind}").write_bytes(damaged(rng, rng.choice(seeds)))
        with refusing():
            frames = open_frames(path)
            assert frames.read(np.arange(len(frames.classes))).shape[1] == frames.length


def test_models_and_plain_onnx_files(main, tmp_path):
    ours = Path(tiny_models.frame_classifier(tmp_path / "ours.onnx")).read_bytes()
    plain = Path(own_graphs.write("plain.onnx", ["n", 2, 8])).read_bytes()
    for rng in cases(40):
        Path("a.onnx").write_bytes(damaged(rng, rng.choice([ours, plain])))
        with refusing():
            Model("a.onnx")
        assert main("models", "inspect", "a.onnx")[0] in (0, 1)


def test_weights_and_checkpoints(tmp_path):
    from gnuradio.cognitive.train import upstream
    from gnuradio.cognitive.train.radiollm import weights

    whole = (STORED / "weights-format-1.safetensors").read_bytes()
    end = 8 + int.from_bytes(whole[:8], "little")
    head, checkpoint = json.loads(whole[8:end]), (STORED / "checkpoint-format-2").read_bytes()
    ((key, ours),) = head["__metadata__"].items()
    for rng in cases(40):
        text = json.dumps(
            head | {"__metadata__": {key: json.dumps(altered(rng, json.loads(ours)))}}
        )
        (path := tmp_path / "a").write_bytes(
            len(text).to_bytes(8, "little") + text.encode() + whole[end:]
        )
        with refusing():
            weights.load(path)
        path.write_bytes(damaged(rng, checkpoint, 6000))
        with pytest.raises(CognitiveError):
            upstream.load_tprime(path)
