"""The shipped `modulation`, and how it finds signals."""

import json

import numpy as np
import pytest
from gnuradio import cognitive
from scipy import fft

from gnuradio.cognitive.core.classify import classify_chunks
from gnuradio.cognitive.core.signal_judge import LOOKAHEAD, SPAN
from gnuradio.cognitive.core.stretches import runs
from gnuradio.cognitive.synth import paths
from gnuradio.cognitive.synth.emitters import emit
from gnuradio.cognitive.synth.impairments import clip
from gnuradio.cognitive.synth.modulations import MODULATIONS, modulate, shift_frequency
from gnuradio.cognitive.synth.units import amplitude, noise, phasor, power
from gnuradio.cognitive.train.modulation_scores import score_recordings

RATE = 1e6


@pytest.fixture(scope="module")
def namer():
    return cognitive.Model("modulation")


@pytest.fixture
def rng():
    return np.random.default_rng(8)


def sent(name, samples, sps, offset, rng, db=0):
    iq = modulate(name, samples, sps, rng) * phasor(np.arange(samples) * offset)
    return iq * np.float32(amplitude(db))


def heard(namer, iq, rng, snr_db=20):
    iq = iq + noise(len(iq), rng) * np.float32(amplitude(-snr_db))
    return cognitive.classify(iq, RATE, namer)


def test_the_labels_are_the_modulations_and_unknown(namer):
    assert namer.contract.labels == (*MODULATIONS, "unknown")
    assert namer.contract.provenance["data"] == "generated signals only"


@pytest.mark.parametrize("name", MODULATIONS)
def test_a_file_that_is_all_signal_is_one_verdict(namer, rng, name):
    (verdict,) = heard(namer, sent(name, 30_000, 7.3, -0.21, rng), rng)
    assert verdict[:3] == (0, 30_000, name) and not verdict.continues
    assert abs(verdict.offset_hz + 210e3) < (40e3 if name == "AM-SSB" else 5e3)
    assert abs(verdict.power_dbfs) < 0.5


@pytest.mark.parametrize("sps", [2, 3.1, 20, 130, 512])
def test_any_symbol_rate_gives_the_name_and_the_width(namer, rng, sps):
    (verdict,) = heard(namer, sent("QPSK", 150_000, sps, 0.1, rng), rng)
    assert verdict.label == "QPSK" and 1 < verdict.bandwidth_hz * sps / RATE < 1.45


def test_each_burst_is_found_whole_even_where_spans_meet(namer, rng):
    starts = np.arange(5000, 3 * SPAN, 41_000)
    iq = np.full(3 * SPAN + 9000, 0.1, np.complex64)
    for start in starts:
        iq[start : start + 8000] += sent("BPSK", 8000, 10, 0.2, rng)
    verdicts = heard(namer, iq, rng)
    assert [(v.label, v.continues) for v in verdicts] == [("BPSK", False)] * len(starts)
    found = np.array([v[:2] for v in verdicts])
    assert np.abs(found[:, 0] - starts).max() < 300 and np.abs(found[:, 1] - 8000).max() < 600


def test_a_long_signal_continues_with_no_gap(namer, rng):
    verdicts = heard(namer, sent("GFSK", 3 * SPAN, 8, 0, rng), rng)
    assert [v.continues for v in verdicts] == [True, True, False]
    assert np.cumsum([v.sample_count for v in verdicts]).tolist() == [SPAN, 2 * SPAN, 3 * SPAN]


def test_neighbours_are_named_apart_and_an_image_is_not(namer, rng):
    strong = sent("WBFM", 80_000, 12, 0.3, rng)
    iq = strong + 0.04 * strong.conj() + sent("QPSK", 80_000, 20, -0.12, rng, -15)
    verdicts = heard(namer, iq + sent("OOK", 80_000, 30, 0.05, rng, -5), rng, 35)
    found = [(v.label, round(v.offset_hz, -4)) for v in verdicts]
    assert found == [("QPSK", -120e3), ("OOK", 50e3), ("WBFM", 300e3)]


def test_the_two_tones_of_wide_fsk_are_one_signal(namer, rng):
    iq = shift_frequency(rng.choice([-1.0, 1.0], 902), np.arange(90_000) / 100, 5, 0)
    assert {v.label for v in heard(namer, iq, rng)} in ({"CPFSK"}, {"GFSK"}, {"CPFSK", "GFSK"})


@pytest.mark.parametrize("offset", [0.011, -0.04, 0.23])
def test_a_remote_control_that_overloads_the_receiver_is_one_signal(namer, rng, offset):
    pulses = np.array([[1, 0, 0], [1, 1, 0]])[rng.integers(2, size=40)].ravel().repeat(400)
    iq = np.pad(pulses, 20_000) * phasor(np.arange(88_000) * offset) + 0.003 * noise(88_000, rng)
    (verdict,) = cognitive.classify(clip(iq.astype(np.complex64), 0.2), RATE, namer)
    assert verdict.label == "OOK" and verdict.offset_hz == pytest.approx(offset * RATE, abs=2e3)


def test_drift_in_band_limited_noise_is_followed(namer, rng):
    iq = sent("BPSK", 60_000, 8, 0, rng) * phasor(2e-7 * np.arange(60_000) ** 2)
    iq = fft.fft(iq + 0.7 * noise(len(iq), rng)) * paths.passband(len(iq), 0.02, 0.28, rng)
    assert {v.label for v in heard(namer, fft.ifft(iq), rng, 60)} == {"BPSK"}


@pytest.mark.parametrize("width", [0.1, 0.3, 0.5, 0.85, 4])
def test_idle_air_is_not_named(namer, rng, width):
    hiss = fft.ifft(noise(2 * SPAN, rng) * paths.passband(2 * SPAN, 0, width, rng), norm="ortho")
    named = [v for v in heard(namer, hiss + 0.5, rng, 50) if v.label != "unknown"]
    assert sum(v.sample_count for v in named) < 0.02 * len(hiss)


def test_a_carrier_is_unknown(namer, rng):
    assert {v.label for v in heard(namer, phasor(np.arange(50_000) * 0.1), rng)} == {"unknown"}


@pytest.mark.parametrize("samples", [0, 1, 63, 64, 300, 6143, 6144, SPAN + LOOKAHEAD])
def test_odd_input_gives_sound_verdicts(namer, rng, samples):
    spoilt = sent("BPSK", samples + 1, 4, 0, rng)[:samples]
    spoilt[samples // 2 : samples // 2 + 3] = np.nan
    click = np.eye(1, samples, samples // 3, np.complex64)[0]
    assert cognitive.classify(np.zeros(samples, np.complex64), RATE, namer) == []
    for iq in (spoilt, click, click + 1):
        for v in cognitive.classify(iq, RATE, namer):
            assert 0 <= v.sample_start < v.sample_start + v.sample_count <= samples
            assert np.isfinite([v.power_dbfs, v.offset_hz, v.bandwidth_hz, *v.probabilities]).all()


def test_level_chunks_and_threads_change_nothing(namer, rng):
    iq = np.concatenate([emit(name, 30_000, 9, rng) for name in MODULATIONS[:8]])
    iq += noise(len(iq), rng) * np.float32(0.1)
    whole = cognitive.classify(iq, RATE, namer)
    chunks = np.split(iq, np.sort(rng.integers(len(iq), size=9)))
    assert list(classify_chunks(chunks, RATE, cognitive.Model("modulation", 3))) == whole != []
    for level in np.float32([2.0**-60, 2.0**60]):
        assert [v[:3] for v in cognitive.classify(iq * level, RATE, namer)] == [
            v[:3] for v in whole
        ]


def test_half_of_a_plain_signal_is_read_and_all_of_a_changing_one(rng):
    model, read = cognitive.Model("modulation"), []
    stage = model.stage
    model.stage = lambda name, *inputs: read.append(len(inputs[0])) or stage(name, *inputs)
    first, second = (sent(name, 16_000, 4, 0.25, rng) for name in ("QPSK", "8PSK"))
    (verdict,) = heard(model, np.tile(first, 2), rng)
    assert (verdict.label, verdict.sample_count, sum(read)) == ("QPSK", 32_000, 18)
    read.clear()
    heard(model, np.append(first, second), rng)
    assert sum(read) == 34


def test_runs_are_joined_across_short_gaps():
    on = np.array([1, 0, 1, 1, 0, 0, 1], bool)
    assert (runs(on), runs(on, 1), runs(~on, 2)) == (
        [(0, 1), (2, 4), (6, 7)],
        [(0, 4), (6, 7)],
        [(1, 6)],
    )
    assert runs(on[:0]) == runs(on & ~on) == []


@pytest.mark.parametrize("label", [*MODULATIONS, "unknown"])
def test_every_emitter_has_unit_power(label, rng):
    for sps in (2, 7.7, 300) * 4:
        assert power(emit(label, 20_000, sps, rng)) == pytest.approx(1, abs=1e-3)


def test_the_command_gives_the_offset_and_the_width(main, command):
    assert (
        main("generate", "a", "--modulation", "8psk", "--offset", "50k", "--seconds", 0.05)[0] == 0
    )
    (line,) = command("classify", "a", "--model", "modulation", "--json").stdout.splitlines()
    found = json.loads(line)
    assert found["label"] == "8PSK" and found["offset_hz"] == pytest.approx(50e3, abs=2e3)
    assert 125e3 < found["bandwidth_hz"] < 190e3
    table = command("classify", "a", "--model", "modulation")
    assert "kHz wide" in table.stdout and "neighbour" not in table.stdout + table.stderr
    status, out, _ = main("evaluate", "a.sigmf-meta", "--model", "modulation", "--json")
    assert status == 0 and json.loads(out)["recording"]["a (8PSK)"]["right"] == 1


def test_the_command_trains_a_model_that_loads(main):
    assert main("train", "modulation", "--steps", 2)[0] == 0
    assert cognitive.Model("modulation.onnx").contract.provenance["command"].endswith("--steps 2")


def test_real_recordings_are_named(namer, real_modulations):
    assert score_recordings([real_modulations], namer)["class"]["mean over classes"]["right"] >= 0.9
