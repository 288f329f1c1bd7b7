"""Every Wi-Fi mode decodes with a separate receiver and has the standard's structure."""

import numpy as np
import pytest
import wifi_receiver as rx
from scipy.signal import welch

from gnuradio.cognitive.synth import wifi
from gnuradio.cognitive.synth.wifi import dsss, he, ldpc, mac, traffic
from gnuradio.cognitive.synth.wifi.ldpc_tables import PROTOTYPES

PSDU = np.random.default_rng(1).bytes(301)
AMPDU = mac.ampdu([PSDU[:100], PSDU[100:]], vht=True)

N_BPSCS = (1, 2, 2, 4, 4, 6, 6, 6, 8, 8, 10, 10)
RATE = [(n, n + 1) for n in (1, 1, 3, 1, 3, 2, 3, 5, 3, 5, 3, 5)]
LTF_AND_GUARD = [(1, 800), (2, 800), (2, 1600), (4, 800), (4, 3200)]
DSSS_MODES = [(1, False), *((rate, short) for rate in (2, 5.5, 11) for short in (False, True))]


def bcc_data(iq, start, count, tones, guard, n_bpscs, rate):
    """The descrambled bits of a data field and the scrambler's seed."""
    points = rx.data_points(iq, start, count, tones, guard)
    return rx.descramble(rx.bcc_decode(rx.bcc_stream(points, n_bpscs), rate))


def parity_check_matrix(length, rate):
    z = length // 24
    rows = [line.split() for line in PROTOTYPES[length, rate].strip().splitlines()]
    eye = np.eye(z, dtype=np.uint8)
    return np.block(
        [[0 * eye if cell == "-" else np.roll(eye, int(cell), 1) for cell in row] for row in rows]
    )


@pytest.mark.parametrize(
    ("rate_mbps", "n_bpscs", "rate"),
    [(6, 1, (1, 2)), (9, 1, (3, 4)), (18, 2, (3, 4)), (24, 4, (1, 2)), (48, 6, (2, 3))],
)
def test_legacy_packets_decode(rate_mbps, n_bpscs, rate):
    iq = wifi.legacy_packet(PSDU, wifi.LegacyMode(rate_mbps), scrambler_seed=0b0001011)
    n_sym = -(-(22 + 8 * rx.l_sig_length(iq[0])) // (4 * rate_mbps))
    assert iq.shape == (1, 400 + 80 * n_sym)
    bits, seed = bcc_data(iq, 400, n_sym, rx.LEGACY_DATA, 16, n_bpscs, rate)
    assert rx.to_bytes(bits).startswith(bytes(2) + PSDU)
    assert seed == 0b0001011


@pytest.mark.parametrize("short_guard", [False, True])
@pytest.mark.parametrize("mcs", range(16))
def test_ht_packets_decode(mcs, short_guard):
    iq = wifi.ht_packet(PSDU, wifi.HtMode(mcs, short_guard), aggregation=True)
    sig = rx.signal_bits(iq[0], 400, 2, turns=1j)
    assert (rx.to_int(sig[:7]), rx.to_int(sig[8:24])) == (mcs, len(PSDU))
    assert (sig[27], sig[31]) == (1, short_guard)
    assert rx.crc8(sig[:34]) == sig[34:42].tolist()
    assert 0 <= 480 + rx.l_sig_length(iq[0]) * 80 / 3 - iq.shape[1] < 80

    assert len(iq) == 1 + mcs // 8
    start, guard = 640 + 80 * len(iq), 8 if short_guard else 16
    n_sym, rest = divmod(iq.shape[1] - start, 64 + guard)
    bits, _ = bcc_data(iq, start, n_sym, rx.HT_DATA, guard, N_BPSCS[mcs % 8], RATE[mcs % 8])
    assert rest == 0
    assert rx.to_bytes(bits[16:]).startswith(PSDU)


@pytest.mark.parametrize("short_guard", [False, True])
@pytest.mark.parametrize("streams", [1, 2])
@pytest.mark.parametrize("mcs", range(9))
def test_vht_packets_decode(mcs, streams, short_guard):
    iq = wifi.vht_packet(AMPDU, wifi.VhtMode(mcs, streams, short_guard), partial_aid=300)
    sig_a = rx.signal_bits(iq[0], 400, 2, turns=[1, 1j])
    fields = [rx.to_int(sig_a[a:b]) for a, b in [(4, 10), (10, 13), (13, 22), (24, 25), (28, 32)]]
    assert fields == [63, streams - 1, 300, short_guard, mcs]
    assert rx.crc8(sig_a[:34]) == sig_a[34:42].tolist()

    start, guard = 720 + 80 * streams, 8 if short_guard else 16
    announced = 480 + rx.l_sig_length(iq[0]) * 80 // 3
    n_sym = (announced - start) // (64 + guard) - int(sig_a[25])
    assert iq.shape == (streams, start + n_sym * (64 + guard))

    sig_b = rx.signal_bits(iq[0], start - 80, 1, rx.HT_DATA)
    bits, _ = bcc_data(iq, start, n_sym, rx.HT_DATA, guard, N_BPSCS[mcs], RATE[mcs])
    assert rx.to_int(sig_b[:17]) == -(-len(AMPDU) // 4)
    assert rx.crc8(sig_b[:20]) == bits[8:16].tolist()
    assert rx.split_ampdu(rx.to_bytes(bits[16:-6])) == [PSDU[:100], PSDU[100:]]


def test_vht_flags_the_short_guard_lengths_that_l_sig_leaves_in_doubt():
    for n_sym in range(7, 22):
        iq = wifi.vht_packet(bytes(26 * n_sym // 8 - 3), wifi.VhtMode(0, short_guard=True))
        doubt = int(rx.signal_bits(iq[0], 400, 2, turns=[1, 1j])[25])
        assert (rx.l_sig_length(iq[0]) * 80 // 3 - 320) // 72 - doubt == n_sym


def he_timing(iq):
    """HE-SIG-A, the first data sample, the guard, and the numbers of symbols and PE samples.

    They come from the signal fields alone, as a receiver finds them (27.3.13, 27.4.3).
    """
    sig = rx.signal_bits(iq[0], 480, 2, rx.HT_DATA).astype(int)
    assert rx.crc8(sig[:42])[:4] == sig[42:46].tolist()
    choices = [(1, 16), (2, 16), (2, 32), (4, 16 if sig[7] and sig[35] else 64)]
    ltf_size, guard = choices[rx.to_int(sig[21:23])]
    training = (1 + rx.to_int(sig[23:25])) * (64 * ltf_size + guard)
    length = rx.l_sig_length(iq[0])
    assert length % 3 == 1
    rest = (length + 5) // 3 * 80 - 320 - training
    if sig[41]:
        block = (10, 20)[sig[25]] * (256 + guard) + training
        rest -= training * max(0, (rest - (sig[39] + 2) * (256 + guard)) // block)
    n_sym = rest // (256 + guard) - sig[39]
    return sig, 720 + training, guard, n_sym, (rest - n_sym * (256 + guard)) // 80 * 80


@pytest.mark.parametrize("streams", [1, 2])
@pytest.mark.parametrize("mcs", range(10))
def test_he_bcc_packets_decode(mcs, streams):
    mode = wifi.HeMode(mcs, streams, *LTF_AND_GUARD[mcs % 5], padding_us=16)
    iq = wifi.he_packet(AMPDU, mode, bss_color=41, txop=9)
    sig, start, guard, n_sym, _ = he_timing(iq)
    fields = [rx.to_int(sig[a:b]) for a, b in [(3, 7), (8, 14), (26, 33), (33, 35)]]
    assert fields == [mcs, 41, 9, 0b10]

    coded = rx.bcc_stream(rx.data_points(iq, start, n_sym, rx.HE_DATA, guard), N_BPSCS[mcs])
    subcarriers = 234 * (n_sym - 1) + (60 * rx.to_int(sig[37:39]) or 234)
    bits = rx.bcc_decode(coded[: subcarriers * streams * N_BPSCS[mcs]], RATE[mcs])
    assert not bits[-6:].any()
    assert rx.split_ampdu(rx.to_bytes(rx.descramble(bits)[0][16:-6])) == [PSDU[:100], PSDU[100:]]


@pytest.mark.parametrize("length", [10, 70, 140, 301])
@pytest.mark.parametrize("mcs", range(12))
def test_he_ldpc_packets_carry_the_payload_in_valid_codewords(mcs, length):
    mode = wifi.HeMode(mcs, streams=1 + (mcs + length // 70) % 2, ldpc=True)
    iq = wifi.he_packet(PSDU[:length], mode)
    sig, start, guard, n_sym, _ = he_timing(iq)
    segments = 4 * (n_sym - 1) + (rx.to_int(sig[37:39]) or 4)
    n_avbits, n_before_growth = (
        (234 * (count // 4) + 60 * (count % 4)) * len(iq) * N_BPSCS[mcs]
        for count in (segments, segments - sig[34])
    )
    num, den = RATE[mcs]
    n_pld = n_before_growth * num // den
    n_cw, l_ldpc, *_ = ldpc.plan_codewords(n_pld, n_before_growth, RATE[mcs])
    k, h = l_ldpc * num // den, parity_check_matrix(l_ldpc, RATE[mcs])
    excess = n_pld + n_cw * (l_ldpc - k) - n_avbits

    coded = rx.ldpc_stream(rx.data_points(iq, start, n_sym, rx.HE_DATA, guard), N_BPSCS[mcs])
    payload = []
    for index in range(n_cw):
        n_info = k - len(range(index, n_cw * k - n_pld, n_cw))
        n_sent = n_info + l_ldpc - k - np.sign(excess) * len(range(index, abs(excess), n_cw))
        sent, coded = np.split(coded, [n_sent])
        parity = ldpc.parity_bits(sent[None, :n_info], l_ldpc, RATE[mcs])[0]
        word = np.concatenate([sent[:n_info], np.zeros(k - n_info, np.uint8), parity])
        assert not (h @ word % 2).any()
        assert np.array_equal(sent, np.resize(np.append(sent[:n_info], parity), n_sent))
        payload.append(sent[:n_info])
    assert rx.to_bytes(rx.descramble(np.concatenate(payload))[0][16:]).startswith(PSDU[:length])


@pytest.mark.parametrize(("length", "rate"), PROTOTYPES)
def test_ldpc_codewords_satisfy_every_parity_check(length, rate):
    info = np.random.default_rng(2).integers(2, size=(3, length * rate[0] // rate[1]), dtype="u1")
    words = np.hstack([info, ldpc.parity_bits(info, length, rate)])
    assert not (parity_check_matrix(length, rate) @ words.T % 2).any()


@pytest.mark.parametrize("midamble_period", [0, 10, 20])
@pytest.mark.parametrize("padding_us", [0, 8, 16])
@pytest.mark.parametrize(("ltf_size", "guard_ns"), LTF_AND_GUARD)
def test_he_signal_fields_give_the_true_duration(ltf_size, guard_ns, padding_us, midamble_period):
    mode = wifi.HeMode(0, 1, ltf_size, guard_ns, ltf_size == 2, padding_us, midamble_period)
    for length in [1, 5, 9, 12, *range(140, 170, 5), *range(295, 320, 6)]:
        iq = wifi.he_packet(bytes(length), mode)
        sig, start, guard, n_sym, extension = he_timing(iq)
        n_ma = max(0, (n_sym - 2) // midamble_period) if midamble_period else 0
        assert iq.shape[1] == start + n_ma * (start - 720) + n_sym * (256 + guard) + extension
        a = rx.to_int(sig[37:39]) or 4
        assert extension == 20 * max(0, padding_us - 4 * (4 - a))


def test_he_repeats_l_sig_with_four_extra_tones():
    iq = wifi.he_packet(AMPDU, wifi.HeMode())[0]
    l_sig, rl_sig = rx.spectra(iq, 320, 2)
    assert np.allclose(l_sig, rl_sig, atol=1e-4)
    assert np.allclose(l_sig[[-28, -27, 27, 28]] / abs(l_sig[1]), [-1, -1, -1, 1], atol=1e-4)


@pytest.mark.parametrize(("ltf_size", "guard_ns"), LTF_AND_GUARD)
def test_he_ltf_fills_its_subcarriers_with_a_low_peak_to_average_ratio(ltf_size, guard_ns):
    iq = wifi.he_packet(AMPDU, wifi.HeMode(ltf_size=ltf_size, guard_ns=guard_ns))[0]
    body = iq[720 + guard_ns // 50 :][: 64 * ltf_size]
    spectrum = np.fft.fftshift(np.fft.fft(np.tile(body, 4 // ltf_size)))
    used = np.flatnonzero(np.abs(spectrum) > 1) - 128
    assert used.tolist() == [k for k in he.TONES.tones if k * ltf_size % 4 == 0]
    # Fewer than 2 in 100 random sequences of these lengths stay under 5 dB.
    power = np.abs(np.fft.ifft(spectrum, 4096)) ** 2
    assert power.max() / power.mean() < 10**0.5
    assert np.mean(np.abs(body) ** 2) == pytest.approx(1, abs=0.05)


TWO_STREAMS = [  # a builder, its mode, where the STF starts, and whether LTF pilots follow P
    (wifi.ht_packet, wifi.HtMode(11), 560, True),
    (wifi.vht_packet, wifi.VhtMode(3, 2), 560, False),
    (wifi.he_packet, wifi.HeMode(3, 2, ltf_size=1), 640, False),
]


@pytest.mark.parametrize(("build", "mode", "stf", "pilots_follow_p"), TWO_STREAMS)
def test_the_second_chain_has_its_cyclic_shifts_and_training_signs(
    build, mode, stf, pilots_follow_p
):
    iq = build(AMPDU, mode)
    assert np.mean(np.abs(iq) ** 2, axis=1) == pytest.approx([0.5, 0.5], abs=0.02)
    for start, shift in [(32, 4), (192, 4), (336, 4), (416, 4), (496, 4), (stf + 16, 8)]:
        first, second = iq[:, start : start + 64]
        assert np.allclose(second, np.roll(first, -shift), atol=1e-5)

    first, second = rx.spectra(iq, stf + 80, 2)
    second *= np.exp(-2j * np.pi * 8 * np.arange(64) / 64)
    signs = np.ones(64)
    if not pilots_follow_p:
        signs[[-29, -12, 12, 29] if build is wifi.he_packet else rx.LEGACY_PILOTS] = -1
    assert np.allclose([-first[1], second[0], signs * second[1]], first[0], atol=1e-4)


def test_two_stream_ht_pilots_are_orthogonal_over_four_symbols():
    grid = rx.spectra(wifi.ht_packet(PSDU, wifi.HtMode(8)), 800, 4)[..., rx.LEGACY_PILOTS]
    assert np.allclose(np.sum(grid[0] * grid[1].conj(), axis=0), 0, atol=1e-2)


@pytest.mark.parametrize(
    ("build", "mode", "start", "n_fft", "guard"),
    [
        (wifi.legacy_packet, wifi.LegacyMode(12), 320, 64, 16),
        (wifi.ht_packet, wifi.HtMode(9, short_guard=True), 800, 64, 8),
        (wifi.vht_packet, wifi.VhtMode(1, 2), 320, 64, 16),
        (wifi.he_packet, wifi.HeMode(1, 2, 4, 3200), 720, 256, 64),
        (wifi.he_packet, wifi.HeMode(1, 1, 2, 1600), 880, 256, 32),
    ],
)
def test_symbols_have_cyclic_prefixes_and_a_window_touches_only_their_edges(
    build, mode, start, n_fft, guard
):
    plain, windowed = (build(PSDU, mode, window_ns=ns)[:, start:] for ns in (0, 300))
    symbols = plain.reshape(len(plain), -1, n_fft + guard)
    assert np.array_equal(symbols[..., :guard], symbols[..., -guard:])
    inside = np.arange(plain.shape[1]).reshape(-1, n_fft + guard)[:, 3:-2]
    assert np.allclose(windowed[:, inside], plain[:, inside], rtol=0.03)

    def edge_power(iq):
        frequencies, density = welch(iq[0], nperseg=256, return_onesided=False, detrend=False)
        return density[np.abs(frequencies) > 0.49].sum()

    assert edge_power(windowed) < edge_power(plain)


@pytest.mark.parametrize("length", [14, 80, 81, 301])
@pytest.mark.parametrize(("rate_mbps", "short"), DSSS_MODES)
def test_dsss_packets_decode_from_their_samples(rate_mbps, short, length):
    mode = wifi.DsssMode(rate_mbps, short)
    iq = wifi.dsss_packet(PSDU[:length], mode, pulse=wifi.RaisedCosine(), sample_rate=22e6)
    fields = rx.dsss_fields(rx.dsss_bits(iq[0, 1::2], short, rate_mbps), short)
    assert fields["sync"] == {0 if short else 1}
    assert fields["sfd"] == (0x05CF if short else 0xF3A0)
    assert fields["signal"] == 10 * rate_mbps
    assert fields["length_us"] * rate_mbps // 8 - (fields["service"] >> 7) == length
    assert fields["psdu"] == PSDU[:length]
    assert wifi.dsss_packet(PSDU[:length], mode).shape == (1, mode.samples(length))


@pytest.mark.parametrize("sample_rate", [20e6, 25e6, 31.25e6, 44e6])
def test_every_sample_rate_samples_the_same_dsss_waveform(sample_rate):
    mode = wifi.DsssMode(11, short_preamble=True)
    iq = wifi.dsss_packet(PSDU[:20], mode, pulse=wifi.RaisedCosine(0.5), sample_rate=sample_rate)[0]
    chips = dsss.dsss_chips(PSDU[:20], mode)
    t = np.arange(500)[:, None] * 11e6 / sample_rate - np.arange(300) - 0.5 + 1e-6
    exact = (np.sinc(t) * np.cos(np.pi * t / 2) / (1 - t**2)) @ chips[:300]
    gain = np.vdot(exact, iq[:500]) / np.vdot(exact, exact)
    assert np.abs(iq[:500] / gain - exact).max() < 0.01


@pytest.mark.parametrize("family", traffic._PULSE_FAMILIES, ids=lambda f: type(f[0]).__name__)
def test_every_pulse_in_random_traffic_meets_the_spectral_mask(family):
    for pulse in family:
        iq = wifi.dsss_packet(PSDU, wifi.DsssMode(11), pulse=pulse, sample_rate=88e6)[0]
        hz, density = welch(iq, 88e6, nperseg=256, return_onesided=False, detrend=False)
        assert density[np.abs(hz) > 11e6].max() < 1e-3 * density.max()
        assert density[np.abs(hz) > 22e6].max() < 1e-5 * density.max()


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: wifi.LegacyMode(11), "rate_mbps cannot be 11. Use one of 6, 9,"),
        (lambda: wifi.HtMode(16), "mcs cannot be 16. Use a whole number from 0 to 15"),
        (lambda: wifi.HtMode(3.0), "mcs cannot be 3.0. Use a whole number"),
        (lambda: wifi.VhtMode(9), "mcs cannot be 9. Use a whole number from 0 to 8"),
        (lambda: wifi.VhtMode(streams=3), "streams cannot be 3. Use one of 1, 2"),
        (lambda: wifi.HeMode(10), "MCS 10 has no BCC form. Use ldpc=True"),
        (lambda: wifi.HeMode(ltf_size=1, guard_ns=3200), r"cannot be \(1, 3200\). Use one of"),
        (lambda: wifi.HeMode(padding_us=4), "padding_us cannot be 4. Use one of 0, 8, 16"),
        (lambda: wifi.DsssMode(1, short_preamble=True), "cannot carry 1 Mb/s. Use the long one"),
        (lambda: wifi.RootRaisedCosine(float("nan")), "rolloff cannot be nan. Use a value from"),
        (lambda: wifi.legacy_packet(b"", wifi.LegacyMode()), "length cannot be 0. Use"),
        (lambda: wifi.dsss_packet(bytes(4096), wifi.DsssMode()), "from 1 to 4095"),
        (lambda: wifi.ht_packet(bytes(5000), wifi.HtMode()), "5484 µs. Use a shorter PSDU"),
        (lambda: wifi.ht_packet(PSDU, wifi.HtMode(), scrambler_seed=0), "from 1 to 127"),
        (lambda: wifi.vht_packet(PSDU, wifi.VhtMode(), window_ns=-1), "from 0 to 800"),
        (lambda: wifi.he_packet(PSDU, wifi.HeMode(), bss_color=64), "from 0 to 63"),
        (lambda: wifi.dsss_packet(PSDU, wifi.DsssMode(), sample_rate=8e6), "from 11 to 220 MS/s"),
    ],
)
def test_bad_parameters_are_refused_with_cause_and_cure(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
