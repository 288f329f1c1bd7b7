"""The T-PRIME paper's bursts and released data sets, and the windows that are cut from them."""

from collections import Counter

import numpy as np
import pytest
from scipy.io import savemat
from tprime_layouts import ROOMS, write_bursts, write_overlaps, write_rooms

from gnuradio.cognitive.core.errors import RecordingError
from gnuradio.cognitive.core.labels import N_OR_AC, NOISE, TPRIME_CLASSES
from gnuradio.cognitive.data import tprime_sets as sets
from gnuradio.cognitive.synth import paper
from gnuradio.cognitive.synth.paper import PAPER, PAPER_CHANNELS, PROTOCOLS, Conditions
from gnuradio.cognitive.synth.units import power, unit_power
from gnuradio.cognitive.train.capture_windows import CaptureWindows
from gnuradio.cognitive.train.curriculum import EVALUATION
from gnuradio.cognitive.train.paper_windows import BurstWindows, Source, faded_burst

QUIET_DB = 200


def rng(seed=0):
    return np.random.default_rng(seed)


def db(ratio):
    return 10 * np.log10(ratio)


def windows_of(iq, window, hop, conditions=PAPER):
    """The same burst under every label."""
    bursts = {label: [Source(len(iq), lambda: iq)] for label in PROTOCOLS}
    return BurstWindows(bursts, window, hop, 0, conditions)


def ramp_starts(conditions=PAPER, **options):
    """Where test windows of 100 start, in a burst whose samples count from 0 to 1049."""
    windows = windows_of(np.arange(1050).astype(np.complex64), 100, 100, conditions)
    iq, _ = windows.test(4000, "none", QUIET_DB, rng(), **options)
    return set(np.rint(iq[:, 0].real).astype(int))


def one_line(call, *words):
    with pytest.raises(RecordingError) as caught:
        call()
    (line,) = str(caught.value).splitlines()
    assert all(word in line for word in words), line


def write_zeros(path, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bytes(size))
    return path


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    write_bursts(folder, per_class=2)
    write_rooms(folder, samples=2048)
    write_overlaps(folder, samples=2048)
    for stray in (".DS_Store", "._x.bin", "notes.txt"):
        (folder / "DATASET3_0/RM_142_1/802_11g" / stray).write_text("stray")
    (folder / "DATASET1_1/802_11g/._x.mat").write_text("stray")
    return folder


@pytest.fixture(scope="module")
def captures(released):
    return sets.find_captures(released)


@pytest.mark.parametrize(
    ("label", "lengths", "packets"),
    [
        ("802.11b", (18_112, 18_112), (1, 1)),
        ("802.11g", (37_440, 28_480), (4, 4)),
        (N_OR_AC, (32_440, 30_240), (5, 6)),
        ("802.11ax", (34_000, 29_280), (5, 6)),
    ],
)
def test_bursts_have_the_lengths_of_table_one(label, lengths, packets):
    for index, (length, count) in enumerate(zip(lengths, packets, strict=True)):
        iq, starts = paper.burst(label, index, 0)
        assert len(iq) == paper.burst_samples(label, index) == length
        assert starts == list(range(0, length, length // count))
        assert iq.dtype == np.complex64
        assert power(iq) == pytest.approx(1, abs=1e-3)


def test_shaped_802_11b_lasts_as_long_as_on_the_air():
    shaped = Conditions(chip_rate_b=False)
    iq, _ = paper.burst("802.11b", 0, 0, shaped)
    assert len(iq) == paper.burst_samples("802.11b", 0, shaped) == 32_931


@pytest.mark.parametrize(
    ("conditions", "alike"),
    [
        (PAPER, True),
        (Conditions(fixed_seed=False), False),
        (Conditions(looped_payload=False), False),
    ],
)
def test_packets_repeat_only_with_a_fixed_seed_and_a_looped_payload(conditions, alike):
    packets = paper.burst("802.11g", 0, 0, conditions)[0].reshape(4, -1)
    assert np.array_equal(packets[0], packets[1]) == alike


def test_a_seed_and_a_stream_fix_the_windows():
    def drawn(**options):
        return BurstWindows.generated(512, 512, 3, 2, **options).draw(8, rng())[0]

    assert np.array_equal(drawn(), drawn())
    assert not np.array_equal(drawn(), drawn(stream=EVALUATION))


@pytest.mark.parametrize(
    ("channel", "conditions", "gain_db"),
    [
        ("none", PAPER, 0),
        ("rayleigh", PAPER, -3),
        ("tgn-b", PAPER, -56.4),
        ("tgax-b", Conditions(path_loss=False), 0),
    ],
)
def test_a_channel_has_its_mean_gain(channel, conditions, gain_db):
    taps = paper.draw_taps(channel, 4000, rng(), conditions)
    assert db(np.mean(np.abs(taps.sum(axis=1)) ** 2)) == pytest.approx(gain_db, abs=0.25)


@pytest.mark.parametrize("channel", PAPER_CHANNELS)
def test_a_window_is_a_piece_of_the_whole_faded_burst(channel):
    iq, _ = paper.burst("802.11g", 0, 0)
    windows = windows_of(iq[:4096], 1024, 1024)
    got, _ = windows.test(1, channel, QUIET_DB, rng())
    state = rng()
    start = 1024 * state.choice(4, 1, replace=False)[0]
    whole = np.convolve(iq[:4096], paper.draw_taps(channel, 1, state)[0], "same")
    assert db(power(got[0] - whole[start : start + 1024]) / power(whole)) < -70


@pytest.mark.parametrize("channel", PAPER_CHANNELS)
def test_the_snr_is_that_of_the_whole_faded_burst(channel):
    narrow = paper.burst("802.11b", 0, 0, Conditions(chip_rate_b=False))[0][-8192:]
    windows = windows_of(narrow, 8192, 8192)
    clean, noisy = (windows.test(8, channel, snr, rng())[0] for snr in (QUIET_DB, -7))
    measured = [db(power(a) / power(b - a)) for a, b in zip(clean, noisy, strict=True)]
    assert measured == pytest.approx([-7] * 8, abs=0.2)

    (clean, starts), (noisy, _) = (
        faded_burst("802.11ax", channel, snr, rng()) for snr in (QUIET_DB, -7)
    )
    assert db(power(clean) / power(noisy - clean)) == pytest.approx(-7, abs=0.1)
    assert len(clean) == len(starts) * starts[1]


def test_a_silent_part_of_a_burst_gets_the_same_noise():
    iq, _ = windows_of(np.repeat(np.complex64([0, 2]), 4096), 4096, 4096).test(8, "none", 0, rng())
    assert iq.var(axis=1) == pytest.approx([2] * 8, rel=0.1)


def test_windows_are_aligned_unless_that_is_switched_off():
    assert ramp_starts() == set(range(0, 901, 100))
    anywhere = ramp_starts(Conditions(aligned=False))
    assert len(anywhere) > 900
    assert anywhere <= set(range(951))


def test_first_half_keeps_whole_windows_in_the_first_half():
    assert ramp_starts(first_half=True) == set(range(0, 401, 100))
    assert max(ramp_starts(Conditions(aligned=False), first_half=True)) == 425


def test_carrier_offsets_stay_within_100_khz():
    windows = windows_of(np.ones(64, np.complex64), 64, 64, Conditions(no_offset=False))
    iq, _ = windows.test(200, "none", QUIET_DB, rng())
    offsets_hz = np.angle(iq[:, 1] * iq[:, 0].conj()) / (2 * np.pi) * 20e6
    assert -100e3 < offsets_hz.min() < -90e3
    assert 90e3 < offsets_hz.max() < 100e3


def test_no_burst_window_both_trains_and_validates(monkeypatch):
    monkeypatch.setattr("gnuradio.cognitive.train.paper_windows.TRAINING_SNR_DB", (200, 200))
    monkeypatch.setattr("gnuradio.cognitive.train.paper_windows.PAPER_CHANNELS", ("none",))
    windows = windows_of(np.arange(1000).astype(np.complex64), 40, 40)
    trained, validated = (
        set(zip(rows.argmax(axis=1), np.rint(iq[:, 0].real), strict=True))
        for iq, rows in (windows.draw(3000, rng()), windows.validation(3000))
    )
    assert (windows.size, len(trained), len(validated)) == (80, 80, 20)
    assert not trained & validated


def test_validation_repeats_and_tests_are_balanced():
    windows = BurstWindows.generated(1536, 1536, 0, per_class=2)
    assert np.array_equal(windows.validation(9)[0], windows.validation(9)[0])
    iq, rows = windows.test(200, "tgn-b", 0, rng())
    assert (iq.shape, iq.dtype, rows.dtype) == ((200, 1536), np.complex64, np.float32)
    assert rows.sum(axis=0).tolist() == [50] * 4


def test_a_burst_is_built_once_and_only_when_needed():
    built = []

    def build():
        built.append(1)
        return np.ones(256, np.complex64)

    windows = BurstWindows({label: [Source(256, build)] for label in PROTOCOLS}, 64, 64, 0)
    assert not built
    for seed in range(2):
        windows.draw(200, rng(seed))
    assert len(built) == 4


def test_a_window_longer_than_the_bursts_is_refused():
    one_line(lambda: BurstWindows.generated(20_000, 1, 0, 1), "802.11b", "18112", "shorter")
    windows = BurstWindows.generated(10_000, 10_000, 0, 1)
    one_line(lambda: windows.test(4, "none", 0, rng(), first_half=True), "first half", "9056")


def test_released_bursts_read_back(released):
    found = sets.find_bursts(released / "DATASET1_1")
    assert tuple(found) == PROTOCOLS
    for label, (_, second) in found.items():
        assert np.array_equal(sets.read_burst(second), paper.burst(label, 1, 0)[0])
    first, _ = sets.find_bursts(released / "DATASET1_1_TEST")["802.11g"]
    assert sets.burst_samples(first) == len(sets.read_burst(first)) == 37_440
    read = BurstWindows.from_folder(released / "DATASET1_1", 8192, 8192, 0)
    assert read.size == BurstWindows.generated(8192, 8192, 0, 2).size
    assert read.draw(3, rng())[0].shape == (3, 8192)


@pytest.mark.parametrize("read", [sets.read_burst, sets.burst_samples])
def test_a_bad_burst_file_is_one_line(released, tmp_path, read):
    good = sets.find_bursts(released / "DATASET1_1")["802.11g"][0].read_bytes()
    (tmp_path / "cut.mat").write_bytes(good[:150])
    (tmp_path / "page.mat").write_text("<html>Not found</html>" * 20)
    (tmp_path / "new.mat").write_bytes(good[:124] + b"\0\2IM" + bytes(400))
    (tmp_path / "empty.mat").touch()
    savemat(tmp_path / "other.mat", {"x": np.ones(9)})
    savemat(tmp_path / "wide.mat", {"waveform": np.ones((9, 2))})
    causes = {"new": "-v7", "empty": "empty", "other": "waveform", "wide": "column"}
    for path in tmp_path.iterdir():
        one_line(lambda path=path: read(path), path.name, causes.get(path.stem, "damaged"))
    one_line(lambda: read(tmp_path / "absent.mat"), "Cannot read")


def test_every_layout_of_captures_is_recognised(captures):
    assert Counter((c.group, c.sample_rate) for c in captures) == {
        **{(room, 20e6): 25 for room in ROOMS},
        **{(f"RM_573C_power/{dbm}", 20e6): 4 for dbm in (0, 10)},
        **{(f"O1-{share}", 20e6): 12 for share in (25, 50)},
        **{(f"O2-{share}", 62.5e6): 12 for share in (25, 50)},
        ("O2", 62.5e6): 2,
    }
    labels = {c.path.parent.name: c.labels for c in captures}
    assert labels["nax"] == (N_OR_AC, "802.11ax")
    assert labels["802_11b_upsampled"] == labels["802.11b"] == labels["802.11b_10"] == ("802.11b",)
    assert labels["noise"] == labels["NOISE"] == (NOISE,)


@pytest.mark.parametrize(
    "inner", ["DATASET3_0", "DATASET3_1", "DATASET3_2/OVERLAP25", "DATASET3_0/RM_142_1"]
)
def test_any_level_of_the_tree_gives_the_same_captures(released, captures, monkeypatch, inner):
    monkeypatch.chdir(released / inner)
    assert sets.find_captures(".") == [c for c in captures if released / inner in c.path.parents]


def test_the_length_tells_the_receiver_in_a_renamed_folder(tmp_path):
    write_zeros(tmp_path / "a/OVERLAP25/bg/x.bin", 16 * 198_080)
    write_zeros(tmp_path / "b/NOISE/x.bin", 16 * 309_500)
    write_zeros(tmp_path / "b/OVERLAP50/bg/x.bin", 16 * 309_500)
    assert [c.group for c in sets.find_captures(tmp_path)] == ["O1-25", "O2", "O2-50"]
    write_zeros(tmp_path / "c/OVERLAP50/bg/x.bin", 160)
    one_line(lambda: sets.find_captures(tmp_path), "sample rate", "DATASET3_2")


def test_a_capture_reads_any_span(captures):
    capture = captures[0]
    whole = np.fromfile(capture.path, np.complex128).astype(np.complex64)
    assert capture.samples == len(whole)
    assert np.array_equal(capture.read(7, 100), whole[7:107])
    one_line(lambda: capture.read(2000, 100), "ends before")


def test_a_wrong_folder_or_a_cut_capture_is_one_line(tmp_path):
    one_line(lambda: sets.find_captures(tmp_path / "absent"), "not a folder")
    one_line(lambda: sets.find_captures(tmp_path), "no captures", "DATASET3_0")
    one_line(lambda: sets.find_bursts(tmp_path), "802.11ax", "DATASET1_1")
    write_zeros(tmp_path / "room/802.11g/x.bin", 100)
    one_line(lambda: sets.find_captures(tmp_path), "x.bin", "100 bytes")


def test_the_time_split_tests_on_the_last_fifth_and_the_power_sweep(released):
    captures = sets.find_captures(released / "DATASET3_0")
    train, test = sets.time_split(captures[::-1])
    assert test == [c for c in captures if "power" in c.group or c.path.stem.endswith("_4")]
    assert train == [c for c in captures if c not in test]


def test_the_scenario_split_tests_on_one_room_and_the_power_sweep(released):
    captures = sets.find_captures(released / "DATASET3_0")
    train, test = sets.scenario_split(captures, ROOMS[0])
    assert {c.group for c in train} == {ROOMS[1]}
    assert {c.group for c in test} == {ROOMS[0], "RM_573C_power/0", "RM_573C_power/10"}
    one_line(lambda: sets.scenario_split(captures, "kitchen"), "kitchen", *ROOMS)


def test_capture_windows_validate_on_whole_captures_of_every_class(captures):
    windows = CaptureWindows([c for c in captures if c.group in ROOMS], 1024, 512, 0)
    owners = {
        unit_power(capture.read(start, 1024))[:2].round(3).tobytes(): capture
        for capture in windows.captures
        for start in range(0, capture.samples - 1023, 512)
    }
    trained, validated = (
        {owners[row[:2].round(3).tobytes()] for row in iq}
        for iq, _ in (windows.draw(1000, rng()), windows.validation(1000))
    )
    assert (len(owners), windows.size, len(trained)) == (150, 135, 45)
    assert sorted(c.labels[0] for c in validated) == sorted(TPRIME_CLASSES)
    assert not trained & validated
    assert np.array_equal(windows.validation(4)[0], windows.validation(4)[0])
    assert not windows.multi_label


def test_capture_windows_are_normalised_and_multi_hot(captures):
    overlapped = [c for c in captures if c.labels == ("802.11b", "802.11g")]
    windows = CaptureWindows(overlapped, 256, 256, 0)
    iq, rows = windows.draw(6, rng())
    assert windows.multi_label
    assert rows.tolist() == [[0, 1, 0, 1, 0]] * 6
    assert [power(row) for row in iq] == pytest.approx([1] * 6, abs=1e-4)


def test_few_captures_still_train_and_none_is_one_line(captures):
    for count, held_out in ((1, 0), (2, 2)):
        windows = CaptureWindows(captures[:count], 1024, 1024, 0)
        assert (windows.size, len(windows.validation(9)[0])) == (2, held_out)
    one_line(lambda: CaptureWindows([], 1024, 1024, 0), "no captures")
    one_line(lambda: CaptureWindows(captures, 4096, 1, 0), "2048", "shorter")
