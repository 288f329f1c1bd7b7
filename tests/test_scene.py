from itertools import pairwise

import numpy as np
import pytest

from gnuradio.cognitive.synth import channel, others
from gnuradio.cognitive.synth.field import wide_scene
from gnuradio.cognitive.synth.scene import NOISE_DBFS, Air, make_scene, make_scenes
from gnuradio.cognitive.synth.units import SAMPLE_RATE, noise, power, shift
from gnuradio.cognitive.train.curriculum import draw_air


@pytest.mark.parametrize("seed", range(40))
def test_any_scene_is_repeatable_finite_and_labelled_in_order(seed):
    air = draw_air(np.random.default_rng(seed))
    (iq, bursts), (again, same) = (
        make_scene(40_000, air, np.random.default_rng(seed)) for _ in "12"
    )
    assert (iq.tobytes(), bursts) == (again.tobytes(), same)
    assert (iq.dtype, iq.shape) == (np.complex64, (40_000,))
    assert np.isfinite(iq).all()
    assert all(0 <= b.start < b.start + b.count <= len(iq) for b in bursts)
    assert all(a.start + a.count * (not air.overlap) <= b.start for a, b in pairwise(bursts))


@pytest.mark.parametrize("ideal", [True, False])
def test_snr_is_over_the_whole_band_while_the_transmitter_is_on(ideal):
    measured, floors = [], []
    for seed in range(20):
        iq, bursts = make_scene(
            100_000, Air(snr_db=(3, 3), ideal=ideal), np.random.default_rng(seed)
        )
        on = np.zeros(len(iq), bool)
        for burst in bursts:
            on[burst.start : burst.start + burst.count] = True
        floors.append(np.var(iq[~on]))
        measured.append(np.var(iq[on]) / floors[-1] - 1)
    assert 10 * np.log10(np.median(measured)) == pytest.approx(3, abs=0.3)
    assert 10 * np.log10(np.median(floors)) == pytest.approx(NOISE_DBFS, abs=0.3)


def test_traffic_has_the_exchanges_of_real_air():
    bursts = [
        b for _, some in make_scenes(10_000_000, Air(), np.random.default_rng(0)) for b in some
    ]
    assert {"beacon", "data", "ack", "block_ack", "rts", "cts", *others.KINDS} <= {
        b.kind for b in bursts
    }
    gaps = [b.start - a.start - a.count for a, b in pairwise(bursts) if b.kind == "ack"]
    assert 190 <= np.median(gaps) <= 330


@pytest.mark.parametrize(
    ("name", "rms_ns"), [("tgn-b", 15), ("tgn-d", 50), ("tgn-e", 100), ("tgax-d", 50)]
)
def test_channels_have_their_published_delay_spread(name, rms_ns):
    delays, powers = channel.delay_profile(name, np.random.default_rng(0))
    assert np.sqrt(powers @ delays**2 - (powers @ delays) ** 2) == pytest.approx(rms_ns, rel=0.05)


@pytest.mark.parametrize("rate", [None, 20e6, 62.5e6])
@pytest.mark.parametrize("offset_hz", [-15e6, 5e6, 10e6])
def test_a_neighbour_is_heard_at_its_offset(rate, offset_hz):
    air = Air((40, 40), ("802.11g",), channels=("none",), ideal=True, offset_hz=offset_hz)
    shares = []
    for rng in map(np.random.default_rng, range(5)):
        iq, bursts = wide_scene(50_000, [air], rate, rng) if rate else make_scene(50_000, air, rng)
        spectrum = np.abs(np.fft.fft(iq)) ** 2
        distance_hz = np.abs(np.fft.fftfreq(len(iq), 1 / (rate or SAMPLE_RATE)) - offset_hz)
        shares.append(spectrum[distance_hz < 8.6e6].sum() / spectrum.sum())
        assert {burst.offset_hz for burst in bursts} == {offset_hz}
    assert np.median(shares) > 0.9


def test_a_flat_channel_changes_nothing():
    iq = noise(3000, np.random.default_rng(0))
    out = channel.propagate(iq[None], np.ones((1, channel.BINS), np.complex64))
    np.testing.assert_allclose(out, np.pad(iq, channel.SPREAD), atol=1e-5)


def test_a_clock_offset_stretches_time():
    tone = shift(np.ones(100_000, np.complex64), 5e6)
    out = channel.propagate(tone[None], np.ones((1, channel.BINS), np.complex64), clock_ppm=40)
    phase = np.unwrap(np.angle(out[channel.SPREAD : -channel.SPREAD] * tone.conj()))
    slope = np.polyfit(np.arange(len(phase)), phase, 1)[0]
    assert slope / (2 * np.pi) * SAMPLE_RATE == pytest.approx(-5e6 * 40e-6, rel=0.01)


@pytest.mark.parametrize("kind", [*others.KINDS, *others.UNSEEN_KINDS])
def test_other_signals_fill_the_length_asked_for(kind):
    rng = np.random.default_rng(0)
    for samples in rng.integers(500, 20_000, 30):
        iq = (others.KINDS | others.UNSEEN_KINDS)[kind](int(samples), rng)
        assert (iq.dtype, iq.shape) == (np.complex64, (samples,))
        assert 0 < power(iq) < np.inf
