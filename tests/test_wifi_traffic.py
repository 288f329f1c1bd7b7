"""Random Wi-Fi packets are seeded, varied, and as long as they were asked to be."""

import numpy as np
import pytest
import wifi_receiver as rx

from gnuradio.cognitive.core.labels import WIFI
from gnuradio.cognitive.synth import wifi

# The longest step between two possible durations, in samples. For HE it is a midamble of two
# 4x HE-LTFs and a symbol, which follow a packet extension of zero.
STEP = {"802.11b": 160, "802.11g": 80, "802.11n": 80, "802.11ac": 80, "802.11ax": 960}


def assert_is_packet(iq):
    assert iq.dtype == np.complex64
    assert iq.ndim == 2
    assert np.sum(np.abs(iq) ** 2, dtype=float) / iq.shape[1] == pytest.approx(1, abs=1e-3)


def decode_legacy(iq):
    """The rate in Mb/s and the PSDU of a packet with any window."""
    grid = rx.spectra(iq, 317, (iq.shape[1] - 320) // 80)[0]
    grid *= np.exp(2j * np.pi * 3 * np.arange(64) / 64) / abs(grid[0, 1])
    points = grid[None, :, rx.LEGACY_DATA]
    sig = rx.bcc_decode(rx.bcc_stream(points[:, :1], 1))
    rate_mbps = {13: 6, 15: 9, 5: 12, 7: 18, 9: 24, 11: 36, 1: 48, 3: 54}[rx.to_int(sig[3::-1])]
    n_bpscs = 1 if rate_mbps < 12 else 2 if rate_mbps < 24 else 4 if rate_mbps < 48 else 6
    rate = (rate_mbps / (12 * n_bpscs)).as_integer_ratio() if rate_mbps != 48 else (2, 3)
    bits, _ = rx.descramble(rx.bcc_decode(rx.bcc_stream(points[:, 1:], n_bpscs), rate))
    return rate_mbps, rx.to_bytes(bits[16:])[: rx.to_int(sig[5:17])]


@pytest.mark.parametrize("label", WIFI)
def test_data_packets_have_unit_power_and_the_duration_asked_for(label):
    rng = np.random.default_rng(0)
    for samples in np.geomspace(2400, 100_000, 60).astype(int):
        iq = wifi.data_packet(label, samples, rng)
        assert_is_packet(iq)
        assert abs(iq.shape[1] - samples) <= STEP[label] / 2


@pytest.mark.parametrize(
    ("label", "shortest", "longest"),
    [
        ("802.11b", (2328, 2328), (659_040, 659_040)),
        ("802.11g", (560, 560), (109_680, 109_680)),
        ("802.11n", (792, 880), (109_609, 109_680)),
        ("802.11ac", (872, 960), (109_609, 109_680)),
        ("802.11ax", (1072, 1760), (108_720, 109_680)),
    ],
)
def test_impossible_durations_give_the_nearest_legal_packet(label, shortest, longest):
    rng = np.random.default_rng(1)
    for samples, (low, high) in [(0, shortest), (10**9, longest)] * 5:
        assert low <= wifi.data_packet(label, samples, rng).shape[1] <= high


@pytest.mark.parametrize("label", WIFI)
def test_the_seed_alone_decides_the_samples(label):
    first, other, again = (
        wifi.data_packet(label, 5000, np.random.default_rng(seed)) for seed in (3, 4, 3)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("label", WIFI)
def test_changing_a_packet_does_not_change_later_ones(label):
    first = wifi.data_packet(label, 3000, np.random.default_rng(5))
    kept = first.copy()
    first[:] = 0
    assert np.array_equal(wifi.data_packet(label, 3000, np.random.default_rng(5)), kept)


@pytest.mark.parametrize("label", WIFI)
def test_about_a_third_of_mimo_packets_have_two_streams(label):
    rng = np.random.default_rng(6)
    share = np.mean([len(wifi.data_packet(label, 2400, rng)) - 1 for _ in range(200)])
    assert share == (0 if label in ("802.11b", "802.11g") else pytest.approx(0.3, abs=0.1))


def test_legacy_data_packets_use_every_rate_and_pass_their_fcs():
    rng = np.random.default_rng(7)
    decoded = [decode_legacy(wifi.data_packet("802.11g", 1600, rng)) for _ in range(50)]
    assert {rate for rate, _ in decoded} == {6, 9, 12, 18, 24, 36, 48, 54}
    assert all(rx.fcs_is_right(psdu) for _, psdu in decoded)


@pytest.mark.parametrize(
    ("kind", "length"), [("ack", 14), ("cts", 14), ("rts", 20), ("block_ack", 32)]
)
def test_control_packets_pass_their_fcs_mostly_at_basic_rates(kind, length):
    rng = np.random.default_rng(8)
    decoded = [decode_legacy(wifi.control_packet("802.11g", rng, kind)) for _ in range(30)]
    assert np.mean([rate in (6, 12, 24) for rate, _ in decoded]) > 0.6
    assert all(len(psdu) == length and rx.fcs_is_right(psdu) for _, psdu in decoded)
    assert_is_packet(wifi.control_packet("802.11b", rng, kind))


def test_beacons_pass_their_fcs_mostly_at_the_lowest_rate():
    rng = np.random.default_rng(9)
    decoded = [decode_legacy(wifi.beacon_packet("802.11g", rng)) for _ in range(30)]
    assert np.mean([rate == 6 for rate, _ in decoded]) > 0.6
    assert all(60 <= len(psdu) <= 350 and rx.fcs_is_right(psdu) for _, psdu in decoded)
    assert_is_packet(wifi.beacon_packet("802.11b", rng))


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda rng: wifi.data_packet("wifi", 1000, rng), "label cannot be 'wifi'. Use one of"),
        (lambda rng: wifi.beacon_packet("802.11n", rng), "Use one of '802.11b', '802.11g'"),
        (lambda rng: wifi.control_packet("802.11g", rng, "nak"), "kind cannot be 'nak'. Use"),
    ],
)
def test_unknown_names_are_refused_with_the_known_ones(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt(np.random.default_rng(0))
