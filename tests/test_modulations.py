import numpy as np
import pytest
from gnuradio import cognitive
from scipy import signal

from gnuradio.cognitive.synth.link import Link, clean_signal, receive
from gnuradio.cognitive.synth.modulations import CONSTELLATIONS, MODULATIONS, modulate
from gnuradio.cognitive.synth.units import power

RADIOML = {
    "8PSK",
    "AM-DSB",
    "AM-SSB",
    "BPSK",
    "CPFSK",
    "GFSK",
    "PAM4",
    "QAM16",
    "QAM64",
    "QPSK",
    "WBFM",
}


def rng(seed=0):
    return np.random.default_rng(seed)


def peak(iq, low=-0.5):
    frequencies = np.fft.fftfreq(len(iq))
    return frequencies[np.argmax(np.abs(np.fft.fft(iq)) * (frequencies > low))]


def symbols(iq, sps):
    """Through the best root-raised-cosine filter, at the best instant: (rolloff, delay) -> them."""
    f, spectrum = np.fft.fftfreq(len(iq)), np.fft.fft(iq)
    for rolloff in np.linspace(0.2, 0.5, 4):
        matched = spectrum * np.cos(np.pi / 2 * np.clip((abs(f) * sps - 0.5) / rolloff + 0.5, 0, 1))
        for delay in np.arange(0, sps, sps / 64):
            yield np.fft.ifft(matched * np.exp(2j * np.pi * f * delay))[::sps][10:-10]


def test_the_classes_are_those_of_radioml_and_two_more():
    assert sorted(MODULATIONS) == sorted([*RADIOML, "OOK", "OQPSK"])


@pytest.mark.parametrize("name", MODULATIONS)
@pytest.mark.parametrize("sps", [2, 7.3, 32])
def test_a_waveform_is_seeded_and_about_a_symbol_rate_wide(name, sps):
    iq = modulate(name, 20_000, sps, rng())
    assert iq.dtype == np.complex64 and power(iq) == pytest.approx(1, rel=1e-3)
    assert np.array_equal(iq, modulate(name, 20_000, sps, rng()))
    f, density = signal.welch(iq, nperseg=2048, detrend=False, return_onesided=False)
    assert density[abs(f) < 0.9 / sps].sum() > 0.97 * density.sum()
    assert density[abs(f) > 0.05 / sps].sum() > 0.01 * density.sum()


@pytest.mark.parametrize("name", CONSTELLATIONS)
@pytest.mark.parametrize("sps", [2, 8])
def test_a_matched_filter_finds_the_constellation(name, sps):
    points = CONSTELLATIONS[name]
    nearest = np.abs(points[:, None] - points)[np.triu_indices(len(points), 1)].min()

    def miss(found):
        scaled = found * np.abs(points).max() / np.percentile(np.abs(found), 98)
        return np.abs(scaled[:, None] - points).min(1).max()

    assert min(map(miss, symbols(modulate(name, 600 * sps, sps, rng()), sps))) < 0.3 * nearest


def test_oqpsk_sends_q_half_a_symbol_late():
    iq = modulate("OQPSK", 16_000, 8, rng())
    clock = np.exp(-2j * np.pi * np.arange(len(iq)) / 8)
    assert abs(np.angle((iq.real**2 @ clock) / (iq.imag**2 @ clock))) > 3


@pytest.mark.parametrize("name", ["GFSK", "CPFSK", "WBFM"])
def test_frequency_modulation_has_a_constant_envelope(name):
    assert np.abs(modulate(name, 2000, 8, rng())) == pytest.approx(1, abs=1e-4)


def test_ssb_has_one_sideband():
    upper, lower = np.abs(np.fft.fft(modulate("AM-SSB", 4096, 8, rng()))).reshape(2, -1) ** 2
    assert abs(np.log10(upper.sum() / lower.sum())) > 1.5


@pytest.mark.parametrize("snr_db", [-10, 0, 25])
def test_the_snr_is_true_while_the_signal_is_on(snr_db):
    noisy, clean = receive("GFSK", 100_000, Link(snr_db=snr_db, burst_symbols=100), rng())
    on = np.abs(clean) > 0.99
    assert 0.4 < on.mean() < 0.6 and (clean == 0).mean() > 0.4
    assert 10 * np.log10(power(clean[on]) / power(noisy - clean)) == pytest.approx(snr_db, abs=0.1)


def test_offsets_move_the_carrier_and_the_symbol_clock():
    iq = clean_signal("BPSK", 100_000, Link(offset=0.03, clock_ppm=2000), rng())
    assert peak(iq**2) == pytest.approx(0.06, abs=1e-5)
    assert peak(np.abs(iq) ** 2, 0.1) == pytest.approx(1 / 8.016, abs=1e-5)


def test_fading_varies_a_constant_envelope():
    assert np.abs(clean_signal("GFSK", 20_000, Link(fading=True), rng())).std() > 0.03


def test_impulses_and_tones_stay_out_of_the_target():
    noisy, clean = receive("QPSK", 50_000, Link(snr_db=60, impulse_rate=0.01), rng())
    assert (np.abs(noisy - clean) > 0.1).mean() == pytest.approx(0.01, rel=0.2)
    noisy, clean = receive("QPSK", 50_000, Link(snr_db=60, tone_db=6), rng())
    assert np.abs(noisy - clean) == pytest.approx(2, abs=0.02)


def test_the_command_writes_a_signal_and_its_clean_target(main):
    options = "--modulation", "qam16", "--snr", 7, "--seconds", 0.2, "--fading"
    assert main("generate", "noisy", *options)[0] == 0
    assert main("generate", "clean", *options, "--clean")[0] == 0
    noisy, clean = (cognitive.open_recording(f"{n}.sigmf-meta").read() for n in ("noisy", "clean"))
    assert len(noisy) == 200_000
    assert 10 * np.log10(power(clean) / power(noisy - clean)) == pytest.approx(7, abs=0.1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--modulation", "QAM7"], "QAM16"),
        (["--modulation", "OOK", "--ideal"], "--ideal does not apply"),
        (["--modulation", "OOK", "--offset", "2e6"], "500 kHz"),
        (["--sps", 4], "--sps does not apply"),
    ],
)
def test_options_that_do_not_fit_are_refused(main, arguments, cause):
    status, _, message = main("generate", "x", *arguments)
    assert status == 1 and cause in message
