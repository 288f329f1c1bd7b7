"""Small trees in the layouts of the T-PRIME paper's released data, from generated signals."""

import numpy as np
from scipy.io import savemat

from gnuradio.cognitive.core.labels import N_OR_AC, NOISE
from gnuradio.cognitive.synth import field, paper
from gnuradio.cognitive.synth.units import amplitude, noise

SHORT = {"ax": "802.11ax", "b": "802.11b", "n": N_OR_AC, "g": "802.11g"}
FOLDERS = {"ax": "802_11ax", "b": "802_11b_upsampled", "n": "802_11n", "g": "802_11g"}
PAIRS = (("b", "ax"), ("b", "g"), ("b", "n"), ("g", "ax"), ("g", "n"), ("n", "ax"))
ROOMS = ("RM_142_1", "RM_573C_2")
POWERS_DBM = (0, 10)

_ON_AIR = paper.Conditions(chip_rate_b=False)


def write_bursts(folder, per_class=4):
    """DATASET1_1 and DATASET1_1_TEST, which also has faded copies. Returns the former."""
    for seed, data_set in enumerate(("DATASET1_1", "DATASET1_1_TEST")):
        for short, label in SHORT.items():
            for k in range(per_class):
                iq = paper.burst(label, k, seed)[0].astype(np.complex128)
                path = _made(folder / data_set / FOLDERS[short]) / f"802.11{short}_IQ_frame_{k}.mat"
                savemat(path, {"waveform": iq[:, None]})
                path.with_suffix(".yaml").write_text(f"protocol: 802.11{short}\n")
                if data_set.endswith("TEST"):
                    np.save(_made(path.parent / "TGn") / f"{path.stem}.npy", iq[:9, None])
    return folder / "DATASET1_1"


def write_rooms(folder, files=5, samples=16_384):
    """DATASET3_0, which is returned: a room in each spelling, with noise, and the power sweep."""
    rng, root = np.random.default_rng(2), folder / "DATASET3_0"

    def write(inner, label, count, snr_db=25):
        for k in range(count):
            _write(inner, k, 1e-3 * (_signal(label, samples, snr_db, rng) + noise(samples, rng)))

    for short, label in SHORT.items():
        write(root / ROOMS[0] / FOLDERS[short], label, files)
        write(root / ROOMS[1] / f"802.11{short}", label, files)
        for dbm in POWERS_DBM:
            write(root / "RM_573C_power" / f"802.11{short}_{dbm}", label, 1, 10 + dbm)
    for room in ROOMS:
        write(root / room / "noise", NOISE, files)
    return root


def write_overlaps(folder, files=2, samples=16_384):
    """DATASET3_2 (receiver O1) and DATASET3_1 (O2, with noise). Returns the folder."""
    rng = np.random.default_rng(3)
    for name, setting in field.SETTINGS.items():
        root = folder / ("DATASET3_2" if name.startswith("O1") else "DATASET3_1")
        offsets_hz = setting.incumbent_hz, setting.interferer_hz
        sent = int(samples * 20e6 / setting.sample_rate) + 1
        for pair in PAIRS:
            for k in range(files):
                signals = [_signal(SHORT[short], sent, 25, rng) for short in pair]
                iq = field.mix(signals, offsets_hz, setting.sample_rate, rng)
                _write(root / f"OVERLAP{name[-2:]}" / "".join(pair), k, iq[:samples])
    for k in range(files):
        _write(folder / "DATASET3_1/NOISE", k, 1e-3 * noise(samples, rng))
    return folder


def _signal(label, samples, snr_db, rng):
    if label == NOISE:
        return np.zeros(samples, np.complex64)
    iq, _ = paper.burst(label, int(rng.integers(1 << 30)), 0, _ON_AIR)
    return np.resize(np.roll(iq, rng.integers(len(iq))), samples) * np.float32(amplitude(snr_db))


def _made(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _write(folder, k, iq):
    iq.astype("<c16").tofile(_made(folder) / f"OTA20230301-1200{k:02}_{k}.bin")
