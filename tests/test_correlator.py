import numpy as np
import pytest

from gnuradio.cognitive.core.labels import WIFI
from gnuradio.cognitive.synth import channel, wifi
from gnuradio.cognitive.synth.units import SAMPLE_RATE, amplitude, noise, unit_power
from gnuradio.cognitive.synth.wifi.dsss import dsss_chips
from gnuradio.cognitive.train.correlator import detect


def back_to_back(packets, snr_db, rng):
    """(samples, starts), with a channel and a carrier offset of up to 200 kHz for each packet."""
    received = []
    for chains in packets:
        response = channel.draw_response(rng.choice(channel.CHANNELS), len(chains), rng)
        iq = channel.propagate(chains, response, rng.random())[channel.SPREAD : -channel.SPREAD]
        turns = rng.uniform(-200e3, 200e3) / SAMPLE_RATE * np.arange(len(iq))
        received.append(unit_power(iq) * np.exp(2j * np.pi * turns))
    iq = np.concatenate(received)
    iq += noise(len(iq), rng) * amplitude(-snr_db)
    return iq.astype(np.complex64), np.cumsum([0, *map(len, received[:-1])])


def data_packets(label, count, rng):
    return [wifi.data_packet(label, rng.integers(500, 6000), rng) for _ in range(count)]


def share_named(found, starts, label):
    return np.mean([any(abs(at - s) <= 16 and name == label for at, name in found) for s in starts])


@pytest.mark.parametrize("threshold", [0.5, 0.2])
@pytest.mark.parametrize("label", WIFI)
def test_95_percent_of_packets_are_named_at_20_db(label, threshold):
    rng = np.random.default_rng(1)
    iq, starts = back_to_back(data_packets(label, 60, rng), 20, rng)
    found = detect(iq, threshold)
    assert share_named(found, starts, label) >= 0.95
    assert len(found) <= len(starts)


@pytest.mark.parametrize("short", [False, True])
def test_unresampled_802_11b_is_found_with_either_preamble(short):
    rng = np.random.default_rng(2)
    packets = [dsss_chips(rng.bytes(100), wifi.DsssMode(5.5, short))[None] for _ in range(20)]
    iq, starts = back_to_back(packets, 20, rng)
    assert share_named(detect(iq, chip_rate_samples=True), starts, "802.11b") >= 0.95


def test_a_lower_threshold_finds_weaker_packets():
    rng = np.random.default_rng(3)
    iq, starts = back_to_back(data_packets("802.11g", 40, rng), -2, rng)
    default, tuned = (share_named(detect(iq, t), starts, "802.11g") for t in (0.5, 0.3))
    assert tuned > default + 0.3


def test_gain_and_a_bad_sample_do_not_change_what_is_found():
    rng = np.random.default_rng(4)
    iq, _ = back_to_back([wifi.data_packet(label, 3000, rng) for label in WIFI], 20, rng)
    found = detect(iq)
    assert [label for _, label in found] == list(WIFI)
    iq[-1] = np.nan
    assert detect(iq * 1e-12) == found == detect(iq * 1e12)


@pytest.mark.parametrize("threshold", [0.5, 0.2])
@pytest.mark.parametrize("chip_rate_samples", [False, True])
def test_nothing_is_found_in_noise(threshold, chip_rate_samples):
    assert detect(noise(1_000_000, np.random.default_rng(5)), threshold, chip_rate_samples) == []


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("samples", [0, 1, 300, 20_000])
def test_nothing_is_found_in_silence_or_a_tone(samples):
    assert detect(np.zeros(samples, np.complex64)) == []
    assert detect(np.exp(0.3j * np.arange(samples)).astype(np.complex64)) == []


def test_bad_arguments_are_refused():
    with pytest.raises(ValueError, match="one channel"):
        detect(np.zeros((2, 1000), np.complex64))
    with pytest.raises(ValueError, match="threshold is 50"):
        detect(np.zeros(1000, np.complex64), 50)
