"""Passing over idle windows saves work, and changes no burst."""

import numpy as np
import pytest
from gate_trial import trial
from gnuradio import cognitive

from gnuradio.cognitive.core.classify import make_judge, model_windows
from gnuradio.cognitive.core.idle_gate import IdleGate
from gnuradio.cognitive.core.native import dsp
from gnuradio.cognitive.synth import wifi
from gnuradio.cognitive.synth.scene import Air, make_scene
from gnuradio.cognitive.synth.units import noise, phasor, unit_power

RATE, WINDOW = 20e6, 16384


@pytest.fixture(scope="module")
def full():
    return cognitive.Model(every_window=True)


def hiss(windows, seed=0):
    return noise(windows * WINDOW, np.random.default_rng(seed))


def windows_run(iq, monkeypatch, thresholds=None, **options):
    model, counts = cognitive.Model(**options), []
    run = model.run
    monkeypatch.setattr(model, "run", lambda some: counts.append(len(some)) or run(some))
    judge = make_judge(model, None, thresholds)
    list(judge.stream(model_windows([iq], RATE, model.contract, 8)))
    return sum(counts) * model.contract.hop / len(iq)


def test_most_idle_windows_are_passed_over_even_under_a_wandering_dc(monkeypatch):
    iq = hiss(150)
    iq += 30 + 2 * phasor(np.arange(len(iq)) * 5e-5)
    assert windows_run(iq, monkeypatch) < 0.35


@pytest.mark.parametrize("options", [{"every_window": True}, {"thresholds": {"busy": 0.2}}])
def test_none_is_passed_over_on_request_or_with_other_thresholds(monkeypatch, options):
    assert windows_run(hiss(40), monkeypatch, **options) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("snr_db", [(-5, -5), (-3, 30)])
def test_no_burst_is_lost_in_light_traffic(model, full, snr_db):
    total, lost = trial(snr_db, 8, 7, model, full)
    assert total > 100 and lost == 0


def test_verdicts_depend_on_neither_batches_nor_threads(model):
    rng = np.random.default_rng(3)
    airs = [Air((-8, 5), mean_gap=90_000), Air(labels=())]
    iq = np.concatenate(
        [make_scene(600_000, air, rng)[0] * gain for air in airs for gain in (1, 3)]
    )
    expected = cognitive.classify(iq, RATE, model)
    assert len(expected) > 8
    for threads, batch in ((1, 1), (1, 200), (3, 5)):
        judge = make_judge(cognitive.Model(threads=threads))
        streamed = judge.stream(model_windows([iq], RATE, model.contract, batch))
        assert [v for some in streamed for v in some] == expected
        judge.restart(0)
        batches = model_windows([iq], RATE, model.contract, batch)
        assert [v for b in batches for v in judge.push(b.iq, b.gains, b.valid)] == expected


def test_a_steady_signal_is_not_taken_for_the_floor(model, full):
    """Neither one that is on from the start, nor one that fades in."""
    iq = hiss(80)
    tone = phasor(np.arange(len(iq)) * 0.1)
    for level in (3, np.linspace(0, 3, len(iq), dtype=np.float32) ** 2 / 3):
        heard = [cognitive.classify(iq + tone * level, RATE, m) for m in (model, full)]
        gated, every = (sum(v.sample_count for v in verdicts) for verdicts in heard)
        assert gated >= 0.99 * every > len(iq) / 3


def test_packets_are_found_after_a_limiter_has_levelled_them(model):
    iq, packet = hiss(60), wifi.data_packet("802.11g", 3000, np.random.default_rng(0)).sum(0)
    starts = range(300_000, 900_000, 100_000)
    for start in starts:
        iq[start : start + len(packet)] += 10 * unit_power(packet)
    verdicts = cognitive.classify(iq / abs(iq), RATE, model)
    assert all(any(abs(v.sample_start - at) < 200 for v in verdicts) for at in starts)


def test_a_faint_burst_opens_the_gate_for_a_while():
    gate = IdleGate()
    for index in range(1, 5):
        assert not gate.is_idle(index, 1.0, 2.0)
        gate.learn(index, 1.0, 2.0, 0.0, 0.0, 0.0)
    assert gate.is_idle(5, 1.02, 2.0) and not gate.is_idle(5, 1.1, 2.0)
    gate.learn(6, 1.0, 4.0, 0.05, 0.95, 0.0)
    assert not gate.is_idle(1001, 1.0, 2.0) and gate.is_idle(1101, 1.0, 2.0)


@pytest.mark.parametrize("length", [64, 560, 5000, 15_000])
def test_unevenness_shows_a_burst_of_any_length(length):
    iq = hiss(2, length).reshape(2, WINDOW)
    iq[1, 700 : 700 + length] *= 2
    powers, unevenness = dsp.steadiness(iq)
    assert powers == pytest.approx((abs(iq) ** 2).mean(1), rel=0.02)
    assert unevenness[0] < 4.5 < 5 < unevenness[1]


@pytest.mark.parametrize("slot", [1, 6, 32])
def test_slot_energies_are_sums_at_the_scale_of_the_source(slot):
    iq = hiss(1)[: 2 * 21 * slot].reshape(2, -1)
    expected = (abs(iq) ** 2).reshape(2, 21, slot).sum(2) * [[4], [9]]
    assert dsp.slot_energies(iq, np.array([2.0, 3.0]), slot) == pytest.approx(expected, rel=1e-5)


def test_a_long_packet_is_followed_though_gain_control_has_brought_it_to_the_floor(model):
    packet = wifi.data_packet("802.11g", 90_000, np.random.default_rng(0)).sum(0)
    packet = unit_power(packet) + 0.05 * noise(len(packet), np.random.default_rng(1))
    packet[:200] *= 3  # before the gain comes down
    iq = np.concatenate([hiss(40), packet, hiss(5, 1)]).astype(np.complex64)
    (verdict,) = cognitive.classify(iq, RATE, model)
    assert verdict.sample_count == pytest.approx(len(packet), rel=0.1)
