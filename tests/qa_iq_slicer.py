import numpy as np
import pytest
from gnuradio import blocks, gr
from stream_harness import CHUNKINGS, collect, finish, noise, run, rx_time

from gnuradio.cognitive._blocks import iq_slicer


def windows_of(segment, window, hop):
    rows = []
    for start in range(0, len(segment), hop):
        row = segment[start : start + window]
        rows.append(np.pad(row, (0, window - len(row))))
        if start + window >= len(segment):
            break
    return np.array(rows, np.complex64).reshape(-1, window)


def segment_starts(tags):
    return [start for _, start in run(iq_slicer(64), noise(500), tags).tagged("window_start")]


@pytest.mark.parametrize("hop", [1, 48, 64, 100])
@pytest.mark.parametrize("count", [1, 63, 64, 65, 112, 200, 201, 1000])
def test_windows_start_a_hop_apart_and_the_last_is_padded(hop, count):
    iq = noise(count)
    expected = windows_of(iq, 64, hop)
    out = run(iq_slicer(window=64, hop=hop), iq)
    np.testing.assert_array_equal(out.iq, expected)
    last = len(expected) - 1
    valid = min(64, count - last * hop)
    assert out.tags == [
        (0, "window_start", 0),
        (0, "window_hop", hop),
        (last, "window_valid", valid),
    ]


def test_the_hop_defaults_to_the_window():
    assert iq_slicer(64).hop() == 64


def test_an_empty_stream_gives_nothing():
    out = run(iq_slicer(64), [])
    assert out.iq.size == 0
    assert out.tags == []


def test_silence_and_nan_pass_untouched():
    iq = np.zeros(128, np.complex64)
    iq[70] = np.nan
    assert run(iq_slicer(64), iq).iq.tobytes() == iq.tobytes()


def test_a_window_may_be_longer_than_the_input_buffer():
    iq = noise(70_000)
    np.testing.assert_array_equal(run(iq_slicer(32768, 4000), iq).iq, windows_of(iq, 32768, 4000))


@pytest.mark.parametrize("hop", [5, 64, 100])
@pytest.mark.parametrize("chunking", [(None, None), *CHUNKINGS])
def test_no_window_straddles_a_gap_however_the_samples_arrive(hop, chunking):
    iq = noise(1500)
    gaps = [0, 64, 65, 339, 1000, 1499]
    tags = [(n, "gap", True) for n in gaps] + [(n, "mark", n) for n in range(3, 1500, 41)]
    out = run(iq_slicer(64, hop), iq, tags, chunking)
    segments = [windows_of(segment, 64, hop) for segment in np.split(iq, gaps[1:])]
    np.testing.assert_array_equal(out.iq, np.concatenate(segments))
    ends = np.cumsum([len(segment) for segment in segments])
    assert out.tagged("window_start") == list(zip([0, *ends[:-1]], gaps, strict=True))
    assert [offset for offset, _ in out.tagged("window_valid")] == list(ends - 1)
    assert out.same_as(run(iq_slicer(64, hop), iq, tags))


@pytest.mark.parametrize("key", ["rx_freq", "rx_rate"])
def test_only_a_changed_value_starts_a_segment(key):
    assert segment_starts([(0, key, 1e6), (100, key, 1_000_000), (200, key, 2e6)]) == [0, 200]


@pytest.mark.parametrize(("lost", "starts"), [(0, [0]), (1, [0]), (2, [0, 200]), (-50, [0, 200])])
def test_rx_time_starts_a_segment_when_it_shows_lost_samples(lost, starts):
    tags = [
        (0, "rx_time", rx_time(1_800_000_000, 1 - 100 / 20e6)),
        (0, "rx_rate", 20e6),
        (200, "rx_time", rx_time(1_800_000_001, (100 + lost) / 20e6)),
    ]
    assert segment_starts(tags) == starts


def test_time_is_followed_across_a_change_of_rate():
    tags = [(0, "rx_time", rx_time(7, 0)), (0, "rx_rate", 1e3), (100, "rx_rate", 2e3)]
    assert segment_starts([*tags, (300, "rx_time", rx_time(7, 0.2))]) == [0, 100]


def test_without_a_rate_any_later_rx_time_starts_a_segment():
    assert segment_starts([(n, "rx_time", rx_time(7, 0)) for n in (10, 200)]) == [0, 200]


def test_malformed_tags_pass_and_break_nothing():
    tags = [(0, "rx_rate", "fast"), (5, "rx_time", "noon"), (9, "rx_time", (1, 2, 3))]
    out = run(iq_slicer(64), noise(100), tags)
    assert out.tagged("window_start") == [(0, 0)]
    assert out.tagged("rx_time") == [(0, "noon"), (0, (1, 2, 3))]


@pytest.mark.parametrize(
    ("hop", "windows"),
    [(48, [0, 0, 1, 1, 2, 5]), (64, [0, 0, 1, 1, 1, 4]), (100, [0, 0, 1, 1, 1, 2])],
)
def test_each_tag_goes_once_to_the_first_window_that_can_take_it(hop, windows):
    samples = [0, 63, 64, 111, 112, 299]
    out = run(iq_slicer(64, hop), noise(300), [(n, "mark", n) for n in samples])
    assert out.tagged("mark") == list(zip(windows, samples, strict=True))


def test_window_tags_from_an_earlier_slicer_are_dropped():
    out = run(iq_slicer(64), noise(128), [(0, "window_valid", 3), (70, "window_start", 9)])
    assert out.tags == [(0, "window_start", 0), (0, "window_hop", 64), (1, "window_valid", 64)]


@pytest.mark.parametrize(
    ("hop", "sample", "time", "expected"),
    [
        (48, 70, (7, 0.002), (1, (6, 0.98))),
        (100, 70, (7, 0.99), (1, (8, 0.02))),
        (64, 10, (0, 0.0), (0, (0, -0.01))),
    ],
)
def test_rx_time_is_corrected_to_the_start_of_its_window(hop, sample, time, expected):
    tags = [(0, "rx_rate", 1e3), (sample, "rx_time", rx_time(*time))]
    [(offset, value)] = run(iq_slicer(64, hop), noise(300), tags).tagged("rx_time")
    assert (offset, value) == (expected[0], pytest.approx(expected[1]))


def test_a_second_run_starts_afresh():
    iq = noise(100)
    source, sink = blocks.vector_source_c(iq), blocks.vector_sink_c(64)
    flowgraph = gr.top_block()
    flowgraph.connect(source, iq_slicer(64), sink)
    for _ in range(2):
        source.rewind()
        sink.reset()
        flowgraph.start()
        finish(flowgraph)
        out = collect(sink, 64)
        np.testing.assert_array_equal(out.iq, windows_of(iq, 64, 64))
        assert out.tagged("window_start") == [(0, 0)]


@pytest.mark.parametrize(
    ("window", "hop", "words"),
    [(0, 1, "window is 0"), (-4, 1, "window is -4"), (2**40, 1, "1048576"), (64, 0, "hop is 0")],
)
def test_bad_sizes_are_refused(window, hop, words):
    with pytest.raises(ValueError, match=words):
        iq_slicer(window, hop)
