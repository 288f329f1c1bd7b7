"""The Wi-Fi transmitter against waveforms from other people's generators."""

import json
from pathlib import Path

import numpy as np
import pytest
import wifi_receiver as rx
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import resample_poly

from gnuradio.cognitive.synth import wifi
from gnuradio.cognitive.synth.wifi import dsss, mac

VECTORS = Path(__file__).parents[2] / "shared" / "data" / "wifi" / "vectors"
ROUNDING = 1e-5  # of the RMS amplitude; the vectors hold float32

pytestmark = pytest.mark.skipif(
    not VECTORS.is_dir(), reason="the reference waveforms in ../shared are not here"
)


def load(name):
    """The samples of a vector and its annotations."""
    meta = json.loads((VECTORS / f"{name}.sigmf-meta").read_text())
    dtype = {"cf32_le": "<f4", "ci16_le": "<i2"}[meta["global"]["core:datatype"]]
    parts = np.fromfile(VECTORS / f"{name}.sigmf-data", dtype)
    return parts.astype(float).view(complex), meta["annotations"]


def psdu_of(annotations):
    return bytes.fromhex(annotations[0]["labels:psdu_hex"])


def worst_error(theirs, ours):
    """The largest difference of any sample, once one complex gain is taken out."""
    assert theirs.shape == ours.shape
    gain = np.vdot(ours, theirs) / np.vdot(ours, ours)
    return np.abs(theirs / gain - ours).max()


def synchronised(iq):
    """Remove carrier offset and phase, which the first chain's L-LTF shows."""
    turn = np.angle(np.vdot(iq[0, 170:250], iq[0, 234:314])) / 64
    coarse = np.angle(np.vdot(iq[0, 20:130], iq[0, 36:146])) / 16
    turn += 2 * np.pi / 64 * round((coarse - turn) * 64 / (2 * np.pi))
    iq = iq * np.exp(-1j * turn * np.arange(iq.shape[1]))
    return iq * np.exp(-1j * np.angle(np.fft.fft(iq[0, 192:256])[1]))


def unexplained_db(samples, chips):
    """The power in one sample per chip that no linear pulse on these chips accounts for."""
    neighbours = sliding_window_view(chips.astype(complex), 13)
    wanted = samples[6 : len(chips) - 6]
    error = neighbours @ np.linalg.lstsq(neighbours, wanted, rcond=None)[0] - wanted
    return 10 * np.log10(np.vdot(error, error).real / np.vdot(wanted, wanted).real)


def test_annex_g_matches_to_its_three_decimals():
    theirs, _ = load("annex_g_packet")
    # The message does not end in its CRC-32, so it is sent as it stands.
    message = bytes.fromhex((VECTORS / "annex_g_message.hex").read_text())
    ours = wifi.legacy_packet(message, wifi.LegacyMode(36), scrambler_seed=0b1011101, window_ns=100)
    # The table's 881st sample is the window's spill past the packet.
    assert worst_error(theirs[:880], ours[0]) < 0.0005 * np.sqrt(2) / np.std(theirs)


@pytest.mark.parametrize(("index", "rate_mbps"), list(enumerate((6, 9, 12, 18, 24, 36, 48, 54))))
def test_matlab_legacy_frames_match_sample_for_sample(index, rate_mbps):
    theirs, notes = load(f"matlab_legacy_mcs{index}")
    ours = wifi.legacy_packet(psdu_of(notes), wifi.LegacyMode(rate_mbps), window_ns=100)
    assert worst_error(theirs[: notes[0]["core:sample_count"]], ours[0]) < ROUNDING


@pytest.mark.parametrize("guard", ["lgi", "sgi"])
@pytest.mark.parametrize("mcs", range(8))
def test_matlab_ht_frames_match_sample_for_sample(mcs, guard):
    theirs, notes = load(f"matlab_ht_mcs{mcs}_{guard}")
    ours = wifi.ht_packet(psdu_of(notes), wifi.HtMode(mcs, short_guard=guard == "sgi"))
    assert worst_error(theirs[: notes[0]["core:sample_count"]] + 1, ours[0]) < ROUNDING


@pytest.mark.parametrize("frame", range(10))
def test_vht_frames_are_rebuilt_from_their_mpdu_sample_for_sample(frame):
    samples, notes = load("gr_ieee80211_vht_1x1")
    start, count = notes[frame]["core:sample_start"], notes[frame]["core:sample_count"]
    theirs = synchronised(samples[None, start : start + count])
    coded = rx.bcc_stream(rx.data_points(theirs, 800, 32, rx.HT_DATA, 16), 1)
    bits, seed = rx.descramble(rx.bcc_decode(coded))
    (mpdu,) = rx.split_ampdu(rx.to_bytes(bits[16:-6]))
    assert rx.fcs_is_right(mpdu)

    ampdu = mac.ampdu([mpdu], vht=True)
    ours = wifi.vht_packet(ampdu, wifi.VhtMode(0), scrambler_seed=seed, uplink=True)

    assert rx.l_sig_length(ours[0]) == rx.l_sig_length(theirs[0])
    for field in [(400, 2, rx.LEGACY_DATA, [1, 1j]), (720, 1, rx.HT_DATA)]:  # SIG-A, SIG-B
        assert list(rx.signal_bits(ours[0], *field)) == list(rx.signal_bits(theirs[0], *field))
    # The vector's window departs from the standard: it averages each symbol's first sample with
    # the sample before, and not with the cyclic extension of the symbol before.
    inside = np.arange(count).reshape(-1, 80)[:, 1:]
    assert worst_error(theirs[0, inside], ours[0, inside]) < ROUNDING


@pytest.fixture(scope="module")
def he_pair():
    """The PicoScenes frame, and ours from the MPDUs in it.

    HE-SIG-A sets DCM and STBC, for the 4x HE-LTF with the 0.8 µs guard, and Doppler, for a
    midamble after ten symbols. There are 18 data symbols, of which the last is coded for a quarter.
    """
    theirs = np.array([load(f"picoscenes_he_su_tx{chain}")[0] for chain in (0, 1)])
    assert not theirs[:, 6705:].any()
    theirs = synchronised(theirs[:, :6704])
    points = np.delete(rx.data_points(theirs, 1264, 20, rx.HE_DATA, 16), [10, 11], axis=1)
    codewords = np.split(rx.ldpc_stream(points, 2), np.cumsum([1794] * 3 + [1795] * 6))[:9]
    bits, seed = rx.descramble(np.concatenate([word[:1346] for word in codewords]))
    mpdus = rx.split_ampdu(rx.to_bytes(bits[16:]))
    assert len(mpdus) == 25
    assert all(map(rx.fcs_is_right, mpdus))
    mode = wifi.HeMode(mcs=2, streams=2, ltf_size=4, guard_ns=800, ldpc=True, midamble_period=10)
    ours = wifi.he_packet(mac.ampdu(mpdus, vht=True), mode, scrambler_seed=seed, window_ns=100)
    return theirs, ours


def test_he_signal_fields_match(he_pair):
    theirs, ours = he_pair
    assert ours.shape == theirs.shape
    assert rx.l_sig_length(ours[0]) == rx.l_sig_length(theirs[0]) == 232
    sig_a = [rx.signal_bits(iq[0], 480, 2, rx.HT_DATA).tolist() for iq in he_pair]
    assert sig_a[0] == sig_a[1]


def test_he_matches_on_both_chains_sample_for_sample_up_to_the_last_symbol(he_pair):
    theirs, ours = he_pair
    assert worst_error(theirs[:, :-272], ours[:, :-272]) < ROUNDING


def test_he_last_symbol_matches_apart_from_its_arbitrary_padding(he_pair):
    coded = [rx.HE_DATA[9 * (k % 26) + k // 26] for k in range(60)]
    theirs, ours = (np.fft.fft(iq[:, -256:], norm="ortho") for iq in he_pair)
    assert worst_error(theirs[:, coded + rx.HE_PILOTS], ours[:, coded + rx.HE_PILOTS]) < ROUNDING


def test_1_mbps_frame_has_our_fields_and_our_chips():
    samples, notes = load("danyvak_11b_1mbps")
    mode = wifi.DsssMode(1)
    ours = dsss.dsss_chips(psdu_of(notes), mode, locked_clocks=False)
    theirs = resample_poly(samples, 11, 5)[2203::4][: len(ours)]

    assert mode.samples(len(psdu_of(notes))) == notes[0]["core:sample_count"]
    assert list(rx.dsss_bits(ours, False, 1)) == list(rx.dsss_bits(theirs, False, 1))
    assert unexplained_db(theirs, ours) < -19  # the vector has noise added


def test_11_mbps_short_preamble_frame_has_our_fields_and_our_chips():
    samples, _ = load("ganlubbq_11b_cck11_short")
    ours = dsss.dsss_chips(bytes(80), wifi.DsssMode(11, short_preamble=True), locked_clocks=False)
    theirs = samples[15::4][: len(ours)]

    # The vector departs from the standard twice: its PSDU is 80 zeros with no FCS, and its last
    # three chips are cut off.
    their_bits, our_bits = (rx.dsss_bits(chips[:-8], True, 11) for chips in (theirs, ours))
    assert list(our_bits) == list(their_bits)
    assert rx.dsss_fields(their_bits, True)["service"] == 0x80  # the length extension
    assert unexplained_db(theirs, ours) < -100
