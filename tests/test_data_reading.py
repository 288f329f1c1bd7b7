"""Recordings as people have them give the same samples, or one line with cause and cure."""

import copy
import gzip
import io
import json
import os
import struct
import subprocess
import sys
import tarfile
import tracemalloc
import wave
from pathlib import Path

import numpy as np
import pytest
import sigmf

from gnuradio.cognitive.core.errors import RecordingError
from gnuradio.cognitive.data import Annotation, Segment, open_recording, parse_rate

pytestmark = pytest.mark.filterwarnings("error")

STEPS = np.random.default_rng(0).integers(-128, 128, 2000)  # exact in every datatype
IQ = (STEPS / 128).astype(np.float32).view(np.complex64)
NOON = 1706702400  # 2024-01-31T12:00:00Z
WIDE = [f"c{t}_{e}" for t in ("f32", "f64", "i32", "i16", "u32", "u16") for e in ("le", "be")]


def stored(datatype):
    kind, bits = datatype[1], int(datatype[2:].split("_")[0])
    if bits == 24:
        return b"".join(int(s << 16).to_bytes(3, "little", signed=True) for s in STEPS)
    values = STEPS / 128 if kind == "f" else (STEPS + 128 * (kind == "u")) << (bits - 8)
    return values.astype(f"{'>' if 'be' in datatype else '<'}{kind}{bits // 8}").tobytes()


def core(**fields):
    return {f"core:{name}": value for name, value in fields.items()}


def metadata(captures=(), annotations=(), **fields):
    fields = {"datatype": "ci16_le", "sample_rate": 1e3, "version": "1.2.0", **fields}
    return {"global": core(**fields), "captures": captures, "annotations": annotations}


def pair(folder, data=None, **fields):
    (folder / "a.sigmf-data").write_bytes(stored("ci16") if data is None else data)
    (folder / "a.sigmf-meta").write_text(json.dumps(metadata(**fields)))
    return folder / "a.sigmf-meta"


def archive(folder, members):
    with tarfile.open(folder / "a.sigmf", "w") as tar:
        for name, value in members.items():
            content = value if isinstance(value, bytes) else json.dumps(value).encode()
            info = tarfile.TarInfo(name)
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))
    return folder / "a.sigmf"


def wav(folder, datatype="ci16", style="plain", channels=2):
    data, bits, tag = stored(datatype), int(datatype[2:]), 3 if datatype[1] == "f" else 1
    frame = channels * bits // 8
    fmt = struct.pack("<HHIIHH", tag, channels, 1000, 1000 * frame, frame, bits)
    if style == "extensible":
        fmt = b"\xfe\xff" + fmt[2:] + struct.pack("<HHIH14x", 22, bits, 3, tag)
    body = b"odd \3\0\0\0abc\0fmt " + struct.pack("<I", len(fmt)) + fmt
    if style == "rf64":
        body = b"ds64" + struct.pack("<IQQQI", 28, len(body + data) + 60, len(data), 0, 0) + body
    size = {"rf64": 2**32 - 1, "streamed": 2**32 - 1, "killed": 0}.get(style, len(data))
    body += b"data" + struct.pack("<I", size) + data
    body += b"" if style in ("streamed", "killed") else b"LIST\4\0\0\0INFO"
    total = struct.pack("<I", len(body) + 4 if size == len(data) else size)
    (folder / "a.WAV").write_bytes(
        (b"RF64" if style == "rf64" else b"RIFF") + total + b"WAVE" + body
    )
    return folder / "a.WAV"


def reads_right(*args, **kwargs):
    recording = open_recording(*args, **kwargs)
    np.testing.assert_array_equal(recording.read(), IQ)
    return recording


def refused(match, *args, **kwargs):
    with pytest.raises(RecordingError, match=match) as caught:
        open_recording(*args, **kwargs)
    assert "\n" not in str(caught.value)


def opens_or_is_refused(path):
    try:
        recording = open_recording(path)
        assert len(recording.read()) == sum(s.count for s in recording.segments) > 0
        assert all(0 <= a.start <= a.start + a.count <= 1000 for a in recording.annotations)
    except RecordingError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("datatype", [*WIDE, "ci8", "cu8", "ci8_le", "cf32"])
def test_every_complex_datatype_gives_the_same_samples(tmp_path, datatype):
    assert reads_right(pair(tmp_path, stored(datatype), datatype=datatype)).sample_rate == 1e3


def test_weak_unsigned_32_bit_samples_keep_their_precision(tmp_path):
    path = pair(tmp_path, struct.pack("<II", 2**31 + 1, 2**31 - 1), datatype="cu32_le")
    assert open_recording(path).read()[0] == (1 - 1j) / 2**31


def test_floats_that_are_not_finite_spoil_only_themselves(tmp_path):
    path = pair(tmp_path, np.array([1e300, np.nan, 1, 2]).tobytes(), datatype="cf64_le")
    assert np.isfinite(open_recording(path).read()).tolist() == [False, True]


@pytest.mark.parametrize("name", ["é 2.4.SIGMF-META", "é 2.4.Sigmf-Data", "é 2.4"])
def test_a_pair_saved_on_windows_opens_by_either_file_or_its_stem(tmp_path, name):
    meta, data = tmp_path / "é 2.4.SIGMF-META", tmp_path / "é 2.4.Sigmf-Data"
    meta.write_text(json.dumps(metadata(), indent=1), encoding="utf-8-sig", newline="\r\n")
    data.write_bytes(stored("ci16"))
    assert reads_right(tmp_path / name).files == (meta, data)


@pytest.mark.parametrize("name", ["a.sigmf-meta", "a.dat"])
def test_headers_and_trailers_are_skipped_however_reads_are_cut(tmp_path, name):
    data = stored("ci16")
    (tmp_path / "a.dat").write_bytes(b"abc" + data[:1200] + b"defgh" + data[1200:] + b"ij")
    captures = [core(sample_start=0, header_bytes=3), core(sample_start=300, header_bytes=5)]
    pair(tmp_path, b"", captures=captures, dataset="a.dat", trailing_bytes=2)
    recording = reads_right(tmp_path / name)
    assert recording.segments == (Segment(0, 1000),)
    for start, count in np.random.default_rng(1).integers(0, 1100, (50, 2)):
        out = np.full(count, 9, np.complex64)
        done = recording.read_into(out, start)
        np.testing.assert_array_equal(out[:done], IQ[start : start + count])
        np.testing.assert_array_equal(out[:done], recording.read(start, count))
        assert (out[done:] == 9).all()


def at(seconds):
    return {"datetime": f"2024-01-31T12:00:{seconds}Z"}


@pytest.mark.parametrize(
    ("first", "second", "breaks"),
    [
        ({}, {}, False),
        ({"frequency": 1}, {"frequency": 1.0}, False),
        ({"frequency": 1}, {}, False),
        ({"frequency": 1}, {"frequency": 2}, True),
        ({"global_index": 70}, {"global_index": 570}, False),
        ({"global_index": 70}, {"global_index": 571}, True),
        ({}, {"global_index": 600}, True),
        (at("00.000000000"), at("00.500000000"), False),
        (at("00.000"), at("00.502"), True),
        (at("00.000"), at("00.498"), True),
        (at("00"), at("01"), False),
        (at("00"), at("02"), True),
        (at("00.000"), {"datetime": "2024-01-31T13:00:00.500+01:00"}, False),
        (at("00.000"), {"datetime": "yesterday"}, False),
    ],
)
def test_only_a_real_break_starts_a_segment(tmp_path, first, second, breaks):
    captures = [core(sample_start=0, **first), core(sample_start=500, **second)]
    segments = open_recording(pair(tmp_path, captures=captures)).segments
    assert [(s.start, s.count) for s in segments] == (
        [(0, 500), (500, 500)] if breaks else [(0, 1000)]
    )


def test_a_coarse_first_time_does_not_hide_a_later_gap(tmp_path):
    stamps = {0: "00", 100: "00.100", 200: "00.250000001", 5000: "59"}
    captures = [core(sample_start=n, frequency=2.4e9, **at(t)) for n, t in stamps.items()]
    assert open_recording(pair(tmp_path, captures=captures)).segments == (
        Segment(0, 200, 2.4e9, (NOON, 0.0)),
        Segment(200, 800, 2.4e9, (NOON, 0.250000001)),
    )


@pytest.mark.parametrize("base", [0, 5000])
def test_indexes_count_from_the_first_sample_whatever_the_offset(tmp_path, base):
    captures = [core(sample_start=base + n, frequency=n) for n in (0, 400)]
    annotations = [core(sample_start=base + 10, label="x")]
    recording = reads_right(pair(tmp_path, offset=5000, captures=captures, annotations=annotations))
    assert [s.start for s in recording.segments] == [0, 400]
    assert recording.annotations == (Annotation(10, 390, "x"),)


def test_odd_annotations_are_cut_or_skipped(tmp_path, caplog):
    annotations = [
        core(sample_start=990.0, sample_count=50, label=7) | {"cognitive:snr_db": "high"},
        core(sample_start=5, sample_count=1, comment=None),
        *(core(sample_start=start) for start in (-1, "3", 1000, None)),
        core(sample_start=0, sample_count=-4),
        "text",
    ]
    recording = reads_right(pair(tmp_path, annotations=annotations))
    assert recording.annotations == (Annotation(5, 1), Annotation(990, 10, "7"))
    assert "ignoring 6 annotation" in caplog.text


def test_a_required_extension_is_named_in_a_warning(tmp_path, caplog):
    reads_right(pair(tmp_path, extensions=[{"name": "spatial", "optional": False}]))
    assert "spatial" in caplog.text


@pytest.mark.parametrize("rate", [None, "20e6", 0, -1, float("nan"), True, 10**400])
def test_a_bad_rate_is_refused_until_one_is_given(tmp_path, rate):
    refused("--rate", pair(tmp_path, sample_rate=rate))
    assert reads_right(tmp_path / "a", rate=5).sample_rate == 5


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"datatype": "rf32_le"}, "not IQ"),
        ({"datatype": "complex"}, "core:datatype"),
        ({"num_channels": 2}, "core:num_channels"),
        ({"dataset": "../a.dat"}, "same folder"),
        ({"dataset": "gone.dat"}, "gone.dat.*missing"),
        ({"trailing_bytes": 5000}, "no samples"),
        ({"captures": [core(sample_start="0")]}, "core:sample_start"),
        ({"captures": [core(frequency="2.4G")]}, "core:frequency"),
    ],
)
def test_metadata_that_cannot_be_honoured_is_refused_by_name(tmp_path, fields, cause):
    refused(cause, pair(tmp_path, **fields))


def test_a_dataset_cannot_be_a_link_out_of_the_folder(tmp_path):
    (inner := tmp_path / "inner").mkdir()
    (tmp_path / "b.dat").write_bytes(stored("ci16"))
    (inner / "b.dat").symlink_to("../b.dat")
    refused("another folder", pair(inner, dataset="b.dat"))


def test_half_a_pair_names_the_other_half(tmp_path):
    pair(tmp_path).unlink()
    refused("a.sigmf-meta.*--format", tmp_path / "a.sigmf-data")
    reads_right(tmp_path / "a.sigmf-data", 1e3, "ci16")
    for fields, cause in ({}, "a.sigmf-data"), ({"metadata_only": True}, "core:metadata_only"):
        pair(tmp_path, **fields).with_suffix(".sigmf-data").unlink()
        refused(cause, tmp_path / "a")


def test_format_must_agree_with_a_file_that_states_its_own(tmp_path):
    for path in pair(tmp_path), wav(tmp_path):
        reads_right(path, format="ci16")
        refused("ci16_le, not cf32", path, format="cf32")


@pytest.mark.parametrize("folder", ["", "./a/", "x/y z/é/"])
def test_an_archive_is_read_in_any_layout(tmp_path, folder):
    members = {"b.sigmf-data": b"1234", "a.sigmf-data": stored("ci16"), "._a.sigmf-meta": b"\0"}
    members["a.sigmf-meta"] = metadata()
    path = archive(tmp_path, {folder + name: content for name, content in members.items()})
    assert reads_right(tmp_path / "a").files == (path,)


def test_an_archive_from_the_sigmf_package_opens(tmp_path):
    sigmf.fromarray(IQ).tofile(tmp_path / "a.sigmf")
    reads_right(tmp_path / "a.sigmf", rate=1e3)


def test_an_archive_names_its_dataset_among_its_own_members(tmp_path):
    members = {"r/a.sigmf-meta": metadata(dataset="b.dat")}
    reads_right(archive(tmp_path, members | {"r/b.dat": stored("ci16")}))
    (tmp_path / "b.dat").write_bytes(stored("ci16"))
    refused("missing", archive(tmp_path, members))


def test_unreadable_archives_say_what_to_do(tmp_path):
    refused("'a', 'b'.*tar -xf", archive(tmp_path, {"a.sigmf-meta": {}, "b.sigmf-meta": {}}))
    path = archive(tmp_path, {"a.sigmf-meta": metadata(), "a.sigmf-data": stored("ci16")})
    whole = path.read_bytes()
    path.write_bytes(whole[:3000])
    refused("cut short", path)
    for name in "a.sigmf", "a.sigmf.gz":
        (tmp_path / name).write_bytes(gzip.compress(whole))
        refused("compressed.*tar -xf", tmp_path / name)


@pytest.mark.parametrize("style", ["plain", "extensible", "rf64", "streamed", "killed"])
@pytest.mark.parametrize("datatype", ["cu8", "ci16", "ci24", "ci32", "cf32", "cf64"])
def test_every_kind_of_wav_gives_the_same_samples(tmp_path, datatype, style):
    assert reads_right(wav(tmp_path, datatype, style)).sample_rate == 1e3


def test_24_bit_wav_keeps_its_low_bits(tmp_path):
    values = np.random.default_rng(2).integers(-(2**23), 2**23, 200)
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((2, 3, 1000, 0, "NONE", ""))
        file.writeframes(b"".join(int(v).to_bytes(3, "little", signed=True) for v in values))
    np.testing.assert_array_equal(
        open_recording(tmp_path / "a.wav").read().view("f4"), values / 2**23
    )


def test_mono_is_not_iq(tmp_path):
    refused("mono.*not IQ", wav(tmp_path, channels=1))


@pytest.mark.parametrize(
    ("name", "datatype"),
    [
        ("a.CFILE", "cf32"),
        ("a.fc64", "cf64"),
        ("a.sc16", "ci16"),
        ("a.cs8", "ci8"),
        ("a.cu8", "cu8"),
    ],
)
def test_raw_iq_goes_by_its_extension_and_drops_half_a_sample(tmp_path, caplog, name, datatype):
    (tmp_path / name).write_bytes(stored(datatype) + b"\1")
    reads_right(tmp_path / name, 1e3)
    assert "incomplete" in caplog.text
    refused("--rate", tmp_path / name)


def test_format_names_or_overrides_a_raw_datatype(tmp_path):
    for name in "a.cfile", "a.iq":
        (tmp_path / name).write_bytes(stored("cu8"))
        reads_right(tmp_path / name, 1e3, "cu8")
    refused("--format", tmp_path / "a.iq", 1e3)
    refused("--format", tmp_path / "a.iq", 1e3, "int")
    refused("--rate", tmp_path / "a.iq", float("nan"), "cu8")


@pytest.mark.parametrize("name", ["a.cf32", "a.wav", "a.sigmf", "a.sigmf-meta", "a.sigmf-data"])
def test_things_that_are_not_recordings_are_refused(tmp_path, name):
    path = tmp_path / name
    refused("No such file", path, 1e3)
    path.touch()
    refused(name, path, 1e3, "cf32")
    path.unlink()
    path.mkdir()
    refused("folder", path, 1e3)
    path.rmdir()
    os.mkfifo(path)
    refused("pipe", path, 1e3)


@pytest.mark.skipif(os.geteuid() == 0, reason="root may read any file")
def test_an_unreadable_file_is_refused_on_opening(tmp_path):
    pair(tmp_path).with_suffix(".sigmf-data").chmod(0)
    refused("Permission denied", tmp_path / "a")


def test_a_file_that_shrinks_is_an_error_not_stale_samples(tmp_path):
    recording = open_recording(pair(tmp_path))
    os.truncate(recording.files[1], 100)
    with pytest.raises(RecordingError, match="shorter"):
        recording.read()


def test_any_value_in_any_field_opens_or_is_refused(tmp_path):
    capture = core(sample_start=9, header_bytes=4, global_index=9, frequency=1, **at("00"))
    annotation = core(sample_start=1, sample_count=2, label="x") | {"cognitive:snr_db": 1}
    fields = dict.fromkeys(("offset", "trailing_bytes", "dataset", "num_channels", "extensions"))
    root = metadata([capture], [annotation], **fields)
    path = pair(tmp_path)
    for part in root, root["global"], capture, annotation:
        for key, good in copy.copy(part).items():
            for part[key] in (None, True, -1, 0.5, 7, 2**62, 1e999, "", "a\nb", [], [[]], {"a": 1}):
                path.write_text(json.dumps(root))
                opens_or_is_refused(path)
            part[key] = good
    for text in "[]", "{", "[" * 100_000, "9" * 5000:
        path.write_text(text)
        refused("JSON", path)


def test_damaged_headers_open_or_are_refused(tmp_path):
    rng = np.random.default_rng(3)
    packed = archive(tmp_path, {"é.sigmf-meta": metadata(), "é.sigmf-data": stored("ci16")})
    for path, header in (wav(tmp_path, style="rf64"), 92), (packed, 3600), (pair(tmp_path), 100):
        whole = np.fromfile(path, np.uint8)
        for _ in range(150):
            damaged = whole.copy()
            damaged[rng.integers(header, size=2)] = rng.integers(256, size=2)
            damaged[: rng.integers(4 * header)].tofile(path)
            opens_or_is_refused(path)


def test_a_10_gb_file_is_read_in_flat_memory(tmp_path):
    os.truncate(pair(tmp_path).with_suffix(".sigmf-data"), 10**10)
    open_recording(tmp_path / "a")
    out = np.ones(1 << 20, np.complex64)
    tracemalloc.start()
    recording = open_recording(tmp_path / "a")
    done = recording.read_into(out, recording.samples - len(out))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (recording.samples, done, out.any()) == (25 * 10**8, len(out), False)
    assert peak < 1 << 20


def test_every_shared_capture_reads_as_the_sigmf_package_reads_it():
    paths = sorted((Path(__file__).parents[2] / "shared/data/wifi").rglob("*.sigmf-meta"))
    if not paths:
        pytest.skip("the real captures in ../shared/data/wifi are not here")
    for path in paths:
        ours, theirs = open_recording(path), sigmf.fromfile(path, skip_checksum=True)
        np.testing.assert_array_equal(ours.read(), theirs.read_samples())
        assert len(ours.annotations) == len(theirs.get_annotations())


@pytest.mark.parametrize(
    "text", ["30720000", "30.72e6", "30.72M", "30.72MHz", " 30.72 MS/s", "30.72msps", "30_720k"]
)
def test_rates_are_read_as_people_type_them(text):
    assert parse_rate(text) == 30.72e6


@pytest.mark.parametrize("text", ["", "M", "0", "-20M", "nan", "inf", "1e999", "20,5M", "20 dB"])
def test_what_is_not_a_rate_is_refused(text):
    with pytest.raises(RecordingError, match="20e6"):
        parse_rate(text)


def test_parsing_options_imports_nothing_heavy():
    code = "import sys, gnuradio.cognitive.data; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
