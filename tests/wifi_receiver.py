"""A plain receiver for clean packets that start at sample zero.

It shares no code or table with the transmitter, so that each can check the other.
"""

import zlib

import numpy as np

LEGACY_PILOTS = [-21, -7, 7, 21]
HE_PILOTS = [-116, -90, -48, -22, 22, 48, 90, 116]
LEGACY_DATA = [k for k in range(-26, 27) if k and k not in LEGACY_PILOTS]
HT_DATA = [k for k in range(-28, 29) if k and k not in LEGACY_PILOTS]
HE_DATA = [k for k in range(-122, 123) if abs(k) > 1 and k not in HE_PILOTS]
BARKER = np.array([1, -1, 1, 1, -1, 1, 1, 1, -1, -1, -1])

# Which of A0 B0 A1 B1 ... are sent.
PUNCTURING = {(1, 2): "11", (2, 3): "1110", (3, 4): "111001", (5, 6): "1110011001"}


def to_int(bits):
    return sum(int(bit) << place for place, bit in enumerate(bits))


def to_bytes(bits):
    return np.packbits(
        np.asarray(bits[: len(bits) // 8 * 8], np.uint8), bitorder="little"
    ).tobytes()


def fcs_is_right(frame):
    return zlib.crc32(frame[:-4]) == int.from_bytes(frame[-4:], "little")


def crc(bits, exponents):
    """The complemented remainder, highest term first, from a register preset to ones."""
    degree = max(exponents)
    work = [int(bit) ^ (place < degree) for place, bit in enumerate(bits)] + [0] * degree
    for place in range(len(bits)):
        if work[place]:
            for exponent in exponents:
                work[place + degree - exponent] ^= 1
    return [1 - bit for bit in work[-degree:]]


def crc8(bits):
    return crc(bits, (8, 2, 1, 0))


def spectra(iq, start, count, n_fft=64, guard=16):
    """The subcarriers of `count` symbols, as (..., count, n_fft)."""
    symbols = iq[..., start : start + count * (n_fft + guard)]
    return np.fft.fft(symbols.reshape(*iq.shape[:-1], count, -1)[..., guard:])


def demap(points, n_bpscs):
    """Hard bits of points whose constellation has unit power, as (..., points * n_bpscs)."""
    if n_bpscs == 1:
        return (points.real > 0).astype(np.uint8)
    side = 2 ** (n_bpscs // 2)
    axes = np.stack([points.real, points.imag], -1) * np.sqrt(2 * (side**2 - 1) / 3)
    bits = [axes > 0]
    while side > 2:
        side //= 2
        axes = side - np.abs(axes)
        bits.append(axes > 0)
    return np.stack(bits, -1).reshape(*points.shape[:-1], -1).astype(np.uint8)


def deinterleave(bits, n_bpscs, n_col, rotation=0):
    """Undo the BCC interleaver on (symbols, bits)."""
    n, s = bits.shape[1], max(1, n_bpscs // 2)
    bits = np.roll(bits, rotation * n_bpscs, axis=1)
    j = np.arange(n)
    i = s * (j // s) + (j + n_col * j // n) % s
    out = np.empty_like(bits)
    out[:, n_col * i - (n - 1) * (n_col * i // n)] = bits
    return out


def merge_streams(streams, n_bpscs):
    s = max(1, n_bpscs // 2)
    return np.stack([stream.reshape(-1, s) for stream in streams], axis=1).ravel()


def bcc_decode(coded, rate=(1, 2)):
    """Invert the code on error-free bits, and check every redundant one."""
    pattern = PUNCTURING[rate]
    coded = iter(np.ravel(coded).tolist())
    bits, state = [], 0
    while True:
        guesses = set()
        for branch, generator in enumerate((0o133, 0o171)):
            if pattern[(2 * len(bits) + branch) % len(pattern)] == "1":
                sent = next(coded, None)
                if sent is None:
                    return np.array(bits, np.uint8)
                guesses.add(sent ^ (state & generator).bit_count() % 2)
        assert len(guesses) == 1, f"not a codeword at bit {len(bits)}"
        bits.append(guesses.pop())
        state = (state | bits[-1] << 6) >> 1


def descramble(bits):
    """The plain bits and the seed, given that the first seven plain bits are zeros."""
    sequence = bits[:7].tolist()
    while len(sequence) < 127:
        sequence.append(sequence[-7] ^ sequence[-4])
    return bits ^ np.resize(sequence, len(bits)).astype(np.uint8), to_int(sequence[:-8:-1])


def signal_bits(iq, start, count=1, tones=LEGACY_DATA, turns=1):
    """Decode SIG symbols on a flat channel without phase; turns is each symbol's rotation."""
    points = spectra(iq, start, count)[:, tones] / np.reshape(turns, (-1, 1))
    assert np.abs(points.imag).max() < 0.3 * np.abs(points.real).min(), "not on the right axis"
    return bcc_decode(deinterleave(demap(points, 1), 1, 16 if len(tones) == 48 else 13))


def l_sig_length(iq):
    bits = signal_bits(iq, 320)
    assert bits[:18].sum() % 2 == 0
    assert not bits[18:].any()
    return to_int(bits[5:17])


def data_points(iq, start, count, tones, guard):
    """Data points (streams, symbols, tones) of directly mapped streams, scaled by the pilots."""
    n_fft, pilots = (256, HE_PILOTS) if tones is HE_DATA else (64, LEGACY_PILOTS)
    grid = spectra(iq, start, count, n_fft, guard)
    grid[1:] *= np.exp(-2j * np.pi * 8 * np.arange(n_fft) / n_fft)
    return grid[..., tones] / np.abs(grid[..., pilots]).mean()


def bcc_stream(points, n_bpscs):
    """The coded bits in the points of `data_points`."""
    n_col, n_rot = {48: (16, 0), 52: (13, 11), 234: (26, 58)}[points.shape[-1]]
    streams = [
        deinterleave(bits, n_bpscs, n_col, 2 * n_rot * stream)
        for stream, bits in enumerate(demap(points, n_bpscs))
    ]
    return merge_streams(streams, n_bpscs)


def ldpc_stream(points, n_bpscs):
    """The coded bits in the points of an HE packet."""
    k = np.arange(234)
    return merge_streams(demap(points[..., 9 * (k % 26) + k * 9 // 234], n_bpscs), n_bpscs)


def split_ampdu(psdu):
    """The frames of an A-MPDU, whose delimiters all have to be right."""
    frames = []
    while len(psdu) >= 4:
        bits = np.unpackbits(np.frombuffer(psdu[:4], np.uint8), bitorder="little")
        assert psdu[3] == ord("N")
        assert crc8(bits[:16]) == bits[16:24].tolist()
        length = to_int(bits[4:16]) + (to_int(bits[2:4]) << 12)
        if length:
            frames.append(psdu[4 : 4 + length])
        psdu = psdu[4 + length + -length % 4 :]
    return frames


def dsss_bits(chips, short_preamble, rate_mbps):
    """The scrambled bits of an 802.11b packet, but for the first, which has no phase reference."""
    n_barker = len(chips) // 11 if rate_mbps <= 2 else 96 if short_preamble else 192
    n_dbpsk = n_barker if rate_mbps == 1 else 72 if short_preamble else 192
    symbols = chips[: 11 * n_barker].reshape(-1, 11) @ BARKER
    steps = _quarter_turns(symbols[1:] * symbols[:-1].conj())
    gray = [(0, 0), (0, 1), (1, 1), (1, 0)]
    bits = [step // 2 for step in steps[: n_dbpsk - 1]]
    bits += [bit for step in steps[n_dbpsk - 1 :] for bit in gray[step]]
    previous = symbols[-1]
    cck = chips[11 * n_barker :] if rate_mbps > 2 else chips[:0]
    for number, word in enumerate(cck.reshape(-1, 8) * [1, 1, 1, -1, 1, 1, -1, 1]):
        cube = word.reshape(2, 2, 2)
        phi4, phi3, phi2 = (
            _quarter_turns(np.vdot(cube.take(1, axis), cube.take(0, axis))) for axis in range(3)
        )
        bits += gray[_quarter_turns(word[7] * previous.conj() * (-1) ** number)]
        if rate_mbps == 11:
            bits += [*divmod(phi2, 2), *divmod(phi3, 2), *divmod(phi4, 2)]
        else:
            assert (phi2 % 2, phi3, phi4 % 2) == (1, 0, 0)
            bits += [phi2 // 2, phi4 // 2]
        previous = word[7]
    return np.array(bits, np.uint8)


def dsss_fields(scrambled, short_preamble):
    """SYNC from its ninth bit, SFD, SIGNAL, SERVICE, LENGTH and the PSDU; the CRC is checked."""
    bits = scrambled[7:] ^ scrambled[3:-4] ^ scrambled[:-7]
    sync, sfd, header, psdu = np.split(bits, np.cumsum([48 if short_preamble else 120, 16, 48]))
    assert crc(header[:32], (16, 12, 5, 0)) == header[32:].tolist()
    return {
        "sync": set(sync.tolist()),
        "sfd": to_int(sfd),
        "signal": to_int(header[:8]),
        "service": to_int(header[8:16]),
        "length_us": to_int(header[16:32]),
        "psdu": to_bytes(psdu),
    }


def _quarter_turns(values):
    return np.rint(np.angle(values) / (np.pi / 2)).astype(int) % 4
