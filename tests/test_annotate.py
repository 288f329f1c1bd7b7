"""What `annotate` writes, and what it leaves alone."""

import json
import os
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from annotated import annotate, ours, read, save, span, spans, write
from gnuradio import cognitive
from scipy.io import wavfile

from gnuradio.cognitive.core.classify import UNNUMBERED
from gnuradio.cognitive.core.verdicts import Verdict
from gnuradio.cognitive.data import Segment, open_recording, sigmf_limits
from gnuradio.cognitive.data.guessing import Guesses


@pytest.fixture(scope="module")
def iq(scene):
    return scene[0][:40_000]


@pytest.fixture(scope="module")
def expected(iq, model):
    verdicts = cognitive.classify(iq, 20e6, model)
    assert len(verdicts) >= 4
    return sorted(verdict[:3] for verdict in verdicts)


def test_each_verdict_is_a_valid_annotation_at_its_captures_frequency(
    tmp_path, iq, model, expected
):
    captures = [
        {"core:sample_start": 1000, "core:frequency": 2412e6},
        {"core:sample_start": 41_000, "core:frequency": 2437e6},
    ]
    meta = write(tmp_path / "a", np.tile(iq, 2), captures=captures, offset=1000)
    annotate(meta, model)
    entries, half = ours(meta), len(expected)
    assert spans(entries) == [
        (s + at, n, label) for at in (1000, 41_000) for s, n, label in expected
    ]
    edges = [(e["core:freq_lower_edge"], e["core:freq_upper_edge"]) for e in entries]
    assert edges == [(2402e6, 2422e6)] * half + [(2427e6, 2447e6)] * half
    assert [guess.start for guess in open_recording(meta).guesses[:half]] == [
        e[0] for e in expected
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_users_text_survives_to_the_letter(tmp_path, iq, model, expected, encoding):
    meta = write(tmp_path / "a", iq)
    kept = [
        '"lab:t":1700000000.123456789012, "lab:t" : 1e999',
        '{"core:sample_start":900,"core:label":"café \\"]}, \\ud800"}',
        '{ "core:sample_start": 5,\r\n "core:generator": "gr-cognitive fan" }',
    ]
    text = '{"annotations":[%s,%s],"global":{"core:datatype":"cf32_le",%s}}'
    meta.write_bytes((text % (*kept[1:], kept[0])).encode(encoding))
    annotate(meta, model, rate=20e6)
    first = meta.read_bytes()
    assert all(each.encode() in first for each in kept)
    assert spans(ours(meta)) == expected
    annotate(meta, model, force=True)
    assert meta.read_bytes() == first


def test_a_breach_of_the_schema_is_kept_and_named(tmp_path, iq, model, caplog):
    meta = write(tmp_path / "a", iq, ["junk", {"core:label": "nowhere"}])
    save(meta, read(meta) | {"notes": [1]})
    annotate(meta, model)
    assert read(meta)["notes"] == [1]
    assert read(meta)["annotations"][:2] == ["junk", {"core:label": "nowhere"}]
    assert "breaks the SigMF schema" in caplog.text


def test_a_second_run_replaces_only_what_nobody_edited(tmp_path, iq, model, expected):
    meta = write(tmp_path / "a", iq)
    annotate(meta, model)
    root = read(meta)
    edited = corrected, accepted, moved, noted = root["annotations"][:4]
    corrected["core:label"] = "mine"
    del accepted["core:generator"]
    moved["core:sample_count"] += 1
    noted["core:comment"] = "doubtful"
    save(meta, root)
    truths = [each.label for each in open_recording(meta).annotations]
    assert truths == ["mine", accepted["core:label"]]
    annotate(meta, model, force=True)
    assert read(meta) == root

    annotate(meta, model, window_ms=1)
    rest = [entry for entry in read(meta)["annotations"] if entry not in edited]
    assert len(rest) == len(read(meta)["annotations"]) - 4
    assert {count % 20_000 for _, count, _ in spans(rest)} == {0}


def test_guesses_are_scored_only_on_request(main, tmp_path, iq, model, expected):
    meta = write(tmp_path / "a", iq)
    annotate(meta, model)
    status, _, error = main("evaluate", meta)
    assert status == 1
    assert "--use-guesses" in error
    assert main("evaluate", meta, "--use-guesses")[0] == 0

    start, count, _ = expected[1]
    save(meta, read(meta) | {"annotations": [*ours(meta), span(start + 3, count, "mine")]})
    labels = [each.label for each in open_recording(meta).with_guesses().annotations]
    assert labels == ["mine" if each == expected[1] else each[2] for each in expected]


def test_links_the_mode_and_the_samples_stay(tmp_path, iq, model, expected):
    link, data = write(tmp_path / "a", iq), tmp_path / "a.sigmf-data"
    (tmp_path / "store").mkdir()
    link.symlink_to(real := link.rename(tmp_path / "store/real.json"))
    real.chmod(0o640)
    written = data.stat().st_mtime_ns
    annotate(link, model)
    assert link.is_symlink()
    assert spans(ours(real)) == expected
    assert (real.stat().st_mode & 0o777, data.stat().st_mtime_ns) == (0o640, written)
    assert list(real.parent.iterdir()) == [real]


def test_an_edit_during_the_run_stays(tmp_path, iq, model, expected):
    meta, mine = write(tmp_path / "a", iq), span(7, 9, "mine")
    annotate(meta, model, on_progress=lambda _: save(meta, read(meta) | {"annotations": [mine]}))
    assert mine in read(meta)["annotations"]
    assert spans(ours(meta)) == expected


def test_an_edit_during_the_write_stays(tmp_path, iq, model, expected, monkeypatch):
    meta = write(tmp_path / "a", iq)
    whole = json.dumps(read(meta) | {"annotations": [span(7, 9, "mine")]})
    saves = [whole]
    monkeypatch.setattr(os, "fsync", lambda _: saves and meta.write_text(saves[0][:50]))
    monkeypatch.setattr("time.sleep", lambda s: s > 0.1 and meta.write_text(saves.pop()))
    annotate(meta, model)
    assert not saves
    assert span(7, 9, "mine") in read(meta)["annotations"]
    assert spans(ours(meta)) == expected


@pytest.mark.parametrize("change", ["grown", "retyped", "broken", "too large"])
def test_nothing_is_written_that_would_be_wrong(tmp_path, iq, model, change, monkeypatch):
    meta = write(tmp_path / "a", iq)
    text = meta.read_text()
    text = {"retyped": text.replace("cf32", "ci16"), "broken": text[:-1]}.get(change, text)
    monkeypatch.setattr("time.sleep", lambda _: None)
    if change == "too large":
        monkeypatch.setattr(sigmf_limits, "MAX_METADATA_BYTES", 1000)

    def meddle(_):
        meta.write_text(text)
        if change == "grown":
            np.tile(iq, 2).tofile(tmp_path / "a.sigmf-data")

    with pytest.raises(cognitive.CognitiveError, match=r"meanwhile|no longer|too much"):
        annotate(meta, model, on_progress=meddle)
    assert meta.read_text() == text
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("name", ["a.cf32", "a.sigmf-data", "a.wav", "a.sigmf"])
def test_other_files_get_a_sidecar_and_are_not_rewritten(tmp_path, iq, model, expected, name):
    path, mine = tmp_path / name, []
    if name == "a.wav":
        wavfile.write(path, 20_000_000, iq.view(np.float32).reshape(-1, 2))
    elif name == "a.sigmf":
        (tmp_path / "in").mkdir()
        write(tmp_path / "in/a", iq, mine := [span(1, 2, "mine")], sha512="0" * 128)
        with tarfile.open(path, "w") as archive:
            archive.add(tmp_path / "in", "a")
    else:
        iq.tofile(path)
    before = path.read_bytes()
    meta = annotate(path, model, rate=20e6, format="cf32", frequency_hz=2437e6).meta
    assert (meta.name, path.read_bytes()) == ("a.sigmf-meta", before)
    assert spans(ours(meta)) == expected
    assert ours(meta)[0]["core:freq_lower_edge"] == 2427e6
    assert read(meta)["annotations"][: len(mine)] == mine
    assert np.array_equal(open_recording(meta).read(), iq)
    assert not annotate(path, model).written


def test_a_sidecar_never_takes_another_recordings_name(tmp_path, iq, model, expected):
    iq.tofile(raw := tmp_path / "a.cf32")
    others = []

    def take_it(_):
        others.append(write(tmp_path / "a", iq[:100]).read_bytes())

    meta = annotate(raw, model, on_progress=take_it, rate=20e6).meta
    assert (meta.name, spans(ours(meta))) == ("a.cf32.sigmf-meta", expected)
    assert [(tmp_path / "a.sigmf-meta").read_bytes()] == others
    assert len(open_recording(raw).guesses) == len(expected)


def test_only_what_is_up_to_date_is_passed_over(tmp_path, iq, model):
    meta = write(tmp_path / "a", iq)
    assert [annotate(meta, model).written for _ in range(2)] == [True, False]
    save(meta, read(meta) | {"annotations": ours(meta)[1:]})
    assert annotate(meta, model).written
    iq[::-1].tofile(tmp_path / "a.sigmf-data")
    meta.touch()
    assert annotate(meta, model).written
    assert annotate(meta, model, window_ms=1).written


def test_a_wide_recording_gets_its_channels_edges(tmp_path, iq, model):
    wide = np.fft.ifft(np.roll(np.pad(np.fft.fftshift(np.fft.fft(iq)), 20_000), 60_000))
    captures = [{"core:sample_start": 0, "core:frequency": 2427e6}]
    meta = write(tmp_path / "a", wide, captures=captures, sample_rate=40e6)
    for place in {"channel": 6}, {"offset_hz": 10e6}:
        annotate(meta, model, **place)
        edges = {(e["core:freq_lower_edge"], e["core:freq_upper_edge"]) for e in ours(meta)}
        assert edges == {(2427e6, 2447e6)}
        assert not open_recording(meta).guesses


def test_a_long_modulated_signal_is_one_annotation_with_its_own_edges(main, tmp_path):
    rng, rate, samples = np.random.default_rng(0), 1e6, 300_000
    phase = np.cumsum(np.repeat(rng.choice([-1, 1], samples // 25), 25)) * np.pi / 50
    iq = np.exp(1j * (phase + 2 * np.pi * 0.2 * np.arange(samples)))
    iq += 0.1 * rng.normal(size=2 * samples).view(complex)
    meta = write(tmp_path / "a", iq, sample_rate=rate)
    assert main("annotate", meta, "--model", "modulation")[0] == 0
    (entry,) = ours(meta)
    assert entry["core:sample_count"] > 0.99 * samples
    assert (
        150e3
        < entry["core:freq_lower_edge"]
        < 190e3
        < 210e3
        < entry["core:freq_upper_edge"]
        < 250e3
    )


def test_runs_of_windows_are_joined_within_a_segment():
    guesses = Guesses(cognitive.Model("tprime-sm").contract, 20e6)
    for origin, labels in (0, ["a", "a", "noise", "a", "b"]), (50, ["b"]):
        verdicts = [Verdict(10 * n, 10, v, 0.5 + n / 8, 0, False, ()) for n, v in enumerate(labels)]
        moved = [v._replace(sample_start=origin + v.sample_start) for v in verdicts]
        guesses.add(moved, Segment(origin, 50), {UNNUMBERED: 0.0})
    assert [(*each[:3], each.confidence) for each in guesses.in_order()] == [
        ("a", 0, 20, 0.5625),
        ("a", 30, 10, 0.875),
        ("b", 40, 10, 1.0),
        ("b", 50, 10, 0.5),
    ]


def test_a_burst_in_pieces_is_one_guess_on_each_channel(model):
    pieces = [
        (0, 100, "a", 0.5, True, 1),
        (0, 100, "b", 1.0, True, 6),
        (100, 300, "b", 0.8, False, 1),
        (100, 50, "b", 1.0, False, 6),
        (400, 10, "unknown", 1.0, False, 1),
        (410, 10, "unknown", 0.5, False, 1),
    ]
    guesses = Guesses(model.contract, 60e6)
    verdicts = (Verdict(*head, 0, more, (), 0, channel) for *head, more, channel in pieces)
    guesses.add(verdicts, Segment(0, 500), {1: -12e6, 6: 13e6})
    assert [(*each[:3], *each[-2:]) for each in guesses.in_order()] == [
        ("b", 0, 400, 0.6, -12e6),
        ("b", 0, 150, 1.0, 13e6),
        ("unknown", 400, 20, 0.75, -12e6),
    ]


def test_the_first_format_of_guesses_is_still_known(tmp_path, model):
    meta = shutil.copy(Path(__file__).parent / "stored/guesses-format-1.sigmf-meta", tmp_path)
    np.zeros(10_000, np.complex64).tofile(Path(meta).with_suffix(".sigmf-data"))
    recording = open_recording(meta)
    assert ([a.label for a in recording.annotations], len(recording.guesses)) == (["802.11b"], 1)
    annotate(meta, model)
    assert spans(read(meta)["annotations"]) == [(5472, 576, "802.11b")]
