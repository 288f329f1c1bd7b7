"""The shipped model on generated signals, through the Python function."""

from collections import Counter

import numpy as np
import pytest
from comparing import kept, spans
from scipy.signal import resample_poly

from gnuradio.cognitive import CognitiveError, classify
from gnuradio.cognitive.core.labels import WIFI
from gnuradio.cognitive.synth import wifi
from gnuradio.cognitive.synth.others import UNSEEN_KINDS
from gnuradio.cognitive.synth.scene import Air, make_scene
from gnuradio.cognitive.synth.units import noise, shift
from gnuradio.cognitive.train.evaluate import score_air

RATE = 20e6


def packet(label, samples, seed=0):
    chains = wifi.data_packet(label, samples, np.random.default_rng(seed))
    return chains.sum(0)


def on_air(*pieces):
    """Packets and gap lengths, 25 dB above the noise."""
    iq = np.concatenate([np.zeros(p, np.complex64) if isinstance(p, int) else p for p in pieces])
    return iq + noise(len(iq), np.random.default_rng(9)) * np.float32(0.056)


@pytest.mark.parametrize(("snr_db", "target"), [(10, 0.99), (0, 0.95), (-5, 0.80)])
def test_generated_scenes_meet_their_target(model, snr_db, target):
    score = score_air(Air(snr_db=(snr_db, snr_db)), 60, (77, snr_db + 10), model)
    assert score.mean_accuracy(WIFI) >= target


def test_kinds_never_trained_on_are_seldom_called_wifi(model):
    score = score_air(Air((0, 30), ("unknown",), tuple(UNSEEN_KINDS)), 20, (77,), model)
    assert score.other_samples_named < 0.05 * score.other_samples


@pytest.mark.parametrize("dc", [0, 10])
def test_a_second_of_noise_gives_no_verdict(model, dc):
    assert classify(noise(20_000_000, np.random.default_rng(dc)) + dc, RATE, model) == []


@pytest.mark.parametrize(
    "iq", [np.zeros(0), np.zeros(1), np.zeros(50_000), np.ones(50_000), np.full(999, np.nan)]
)
def test_nothing_gives_no_verdict(model, iq):
    assert classify(iq.astype(complex), RATE, model) == []


@pytest.mark.parametrize("db", [-60, 60])
def test_gain_changes_only_the_power(model, scene, db):
    before, after = (classify(scene[0] * 10 ** (g / 20), RATE, model) for g in (0, db))
    assert spans(after) == spans(before)
    assert [v.power_dbfs - db for v in after] == pytest.approx(
        [v.power_dbfs for v in before], abs=0.01
    )


@pytest.mark.parametrize(("up", "down"), [(9, 10), (5, 4), (25, 16), (2, 1)])
def test_other_rates_give_the_same_verdicts_in_their_own_samples(model, scene, up, down):
    before = classify(scene[0], RATE, model)
    after = classify(resample_poly(scene[0], up, down), RATE * up / down, model)
    assert kept(before, after, up / down) == len(before) == len(after) > 20


@pytest.mark.parametrize("label", WIFI)
def test_a_file_that_is_one_short_packet_is_named(model, label):
    iq = packet(label, 900)
    (verdict,) = classify(iq * 0.1, RATE, model)
    assert verdict.label == label
    assert verdict.sample_start + verdict.sample_count <= len(iq) < verdict.sample_count + 100
    assert verdict.power_dbfs == pytest.approx(-20, abs=1)


@pytest.mark.parametrize("label", WIFI[1:])
def test_a_burst_across_windows_is_one_verdict_and_two_back_to_back_are_two(model, label):
    long, short = packet(label, 50_000), packet(label, 3000, seed=1)
    verdicts = classify(on_air(5000, long, short, 3000), RATE, model)
    assert [v.label for v in verdicts] == [label, label]
    assert [v.sample_start for v in verdicts] == pytest.approx([5000, 5000 + len(long)], abs=130)


def test_802_11b_is_never_shattered_and_often_parted_with_no_gap_at_all(model):
    """At one level and with no gap, only the sync pattern marks the second packet."""
    counts = Counter()
    for seed in range(40):
        pair = packet("802.11b", 20_000 + 517 * seed, seed), packet("802.11b", 3000, seed + 100)
        counts[len(classify(on_air(5000, *pair, 3000), RATE, model))] += 1
        assert len(classify(on_air(5000, pair[0], 200, pair[1], 3000), RATE, model)) == 2
    assert counts[2] > 15
    assert counts[1] + counts[2] == 40


@pytest.mark.parametrize("label", WIFI)
def test_a_burst_whose_preamble_was_missed_still_gets_a_verdict(model, label):
    (verdict,) = classify(on_air(packet(label, 20_000)[6000:], 3000), RATE, model)
    assert verdict.label == ("802.11n/ac" if label in ("802.11n", "802.11ac") else label)


@pytest.mark.parametrize("kind", ["tone", "noise"])
def test_a_jammer_is_reported_every_10_ms(model, kind):
    ones = np.ones(500_000, np.complex64)
    jammer = shift(ones, 3e6) if kind == "tone" else noise(len(ones), np.random.default_rng(1))
    verdicts = classify(on_air(20_000, jammer, 20_000), RATE, model)
    assert [(v.label, v.continues) for v in verdicts] == [
        ("unknown", c) for c in (True, True, False)
    ]
    assert sum(v.sample_count for v in verdicts) == pytest.approx(len(jammer), abs=100)


@pytest.mark.parametrize("seed", range(12))
def test_wild_samples_give_ordered_finite_verdicts(model, scene, seed):
    rng = np.random.default_rng(seed)
    iq = scene[0][: rng.integers(1, 100_000)].copy()
    for start in rng.integers(0, len(iq), 40):
        piece = iq[start : start + int(10 ** rng.uniform(0, 4))]
        if rng.random() < 0.5:
            piece[:] = rng.choice([0, 1, 1e-40, 3e38, np.inf, np.nan])
        else:
            piece[:] = noise(len(piece), rng) * 10 ** rng.uniform(-12, 3)
    ends = Counter()
    for verdict in classify(iq, rng.choice([18e6, RATE, 30.72e6]), model):
        side = np.sign(verdict.offset_hz)
        assert ends[side] <= verdict.sample_start
        ends[side] = end = verdict.sample_start + verdict.sample_count
        assert verdict.sample_start < end <= len(iq)
        assert 0 <= verdict.confidence <= 1
        assert np.isfinite(verdict.power_dbfs)


@pytest.mark.parametrize("length", range(9040, 9045))
def test_no_span_outlasts_a_resampled_file(model, length):
    (verdict,) = classify(resample_poly(packet("802.11g", 9000), 25, 16)[:length], 31.25e6, model)
    assert length - 2 <= verdict.sample_start + verdict.sample_count <= length


def test_a_neighbours_packets_are_not_named_by_a_misread_preamble(model):
    air, said = Air(labels=("802.11n", "802.11ac"), offset_hz=5e6), Counter()
    for rng in map(np.random.default_rng, range(10)):
        said.update(v.label for v in classify(make_scene(200_000, air, rng)[0], RATE, model))
    assert said["802.11n"] + said["802.11ac"] < 0.02 * said.total()
    assert said["802.11n/ac"] > 0.4 * said.total()  # the rest are mostly their ACKs


def test_nan_spoils_only_itself_and_is_reported(model, caplog):
    iq = on_air(2000, packet("802.11n", 2000), 6000, packet("802.11g", 2000), 2000) + 0.5
    iq[5000:8000], iq[9000] = np.nan, np.inf
    assert [v.label for v in classify(iq, RATE, model)] == ["802.11n", "802.11g"]
    assert "NaN" in caplog.text


@pytest.mark.parametrize(
    ("iq", "rate", "cause"),
    [
        (np.zeros(9), RATE, "not complex"),
        (np.zeros((2, 9), complex), RATE, "one dimension"),
        (np.zeros(9, complex), 10e6, "at least 18 MS/s"),
        (np.zeros(9, complex), float("nan"), "at least 18 MS/s"),
        (np.zeros(9, complex), 20e12, "rate"),
    ],
)
def test_bad_input_names_its_cause(model, iq, rate, cause):
    with pytest.raises(CognitiveError, match=cause):
        classify(iq, rate, model)
