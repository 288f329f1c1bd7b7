import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from gnuradio import blocks, gr
from stream_harness import finish, noise, run

from gnuradio.cognitive import _blocks
from gnuradio.cognitive.core import frontend

RATES = [10e6, 18e6, 19.2e6, 25e6, 30.72e6, 31.25e6, 40e6, 44e6, 61.44e6, 100e6, 200e6]
AWKWARD_RATES = [33.333333e6, 20.0007e6, 19.9993e6, 27.182818e6, 141.421356e6]


@pytest.mark.parametrize("in_rate", RATES)
def test_common_rates_have_exact_ratios(in_rate):
    interpolation, decimation = frontend.ratio(in_rate, 20e6)
    assert in_rate * interpolation == 20e6 * decimation
    assert np.gcd(interpolation, decimation) == 1


def test_any_ratio_is_met_within_8_ppm():
    factors = 10 ** np.random.default_rng(0).uniform(-3, 3, 100)
    for factor in [*factors, 1e-3, 1e3, 1 + 7.6e-6, 1 + 7.7e-6, 0.5 + 3.8e-6]:
        interpolation, decimation = frontend.ratio(20e6, 20e6 * factor)
        assert max(interpolation, decimation) <= 65536
        assert interpolation / decimation == pytest.approx(factor, rel=8e-6)


@pytest.mark.parametrize("in_rate", RATES + AWKWARD_RATES)
def test_the_band_is_flat_and_aliases_and_images_are_60_db_down(in_rate):
    interpolation, decimation = frontend.ratio(in_rate, 20e6)
    lower = min(1, interpolation / decimation)  # in cycles per input sample, as are the tones
    samples = np.arange(int(400 / lower))

    def resampled(tone):
        out = frontend.resample(np.exp(2j * np.pi * tone * samples), in_rate, 20e6)
        ideal = np.exp(2j * np.pi * tone * np.arange(len(out)) * decimation / interpolation)
        return (out / ideal)[50:-50]

    for tone in np.linspace(-0.445, 0.445, 21) * lower:
        out = resampled(tone)
        assert abs(out.mean() - 1) < 0.002  # 0.02 dB, and no delay
        assert out.std() < 1e-3
    if 0.555 * lower < 0.5:
        for tone in np.geomspace(0.555 * lower, 0.5, 60):
            assert np.sqrt(np.mean(np.abs(resampled(tone)) ** 2)) < 1e-3


@pytest.mark.parametrize("in_rate", [10e6, 20e6, 31.25e6, 20.0007e6])
@pytest.mark.parametrize(("window", "hop", "remove_dc"), [(2048, 1792, True), (512, 701, False)])
def test_arrays_and_blocks_give_the_same_bits(in_rate, window, hop, remove_dc):
    iq = noise(70_001) + 0.3
    iq[40_000] = np.nan
    chunks = np.split(iq, [0, 1, 8, 8, 4001])
    batches = list(frontend.windows(chunks, in_rate, 20e6, window, hop, remove_dc, batch=7))
    chain = [
        _blocks.resampler(in_rate, 20e6),
        _blocks.iq_slicer(window, hop),
        _blocks.rms_normalize(window, vector=True, remove_dc=remove_dc),
    ]
    out = run(chain, iq)

    assert np.concatenate([batch.iq for batch in batches]).tobytes() == out.iq.tobytes()
    gains = np.concatenate([batch.gains for batch in batches])
    assert list(enumerate(gains)) == out.tagged(_blocks.RMS_GAIN)
    assert [batch.start for batch in batches] == [7 * hop * n for n in range(len(batches))]
    [(_, valid)] = out.tagged(_blocks.WINDOW_VALID)
    assert [batch.valid for batch in batches] == [None] * (len(batches) - 1) + [valid]
    bad_samples = sum(count for _, count in out.tagged(_blocks.BAD_SAMPLES))
    assert sum(batch.bad_samples for batch in batches) == bad_samples


def test_resample_gives_the_bits_of_the_block():
    iq = noise(70_001)
    expected = run(_blocks.resampler(18e6, 20e6), iq).iq
    assert frontend.resample(iq, 18e6, 20e6).tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    ("count", "expected"),
    [(0, []), (1, [(1, 1)]), (128, [(2, 64)]), (129, [(2, None), (1, 1)])],
)
def test_only_the_last_batch_has_valid_and_none_is_empty(count, expected):
    batches = frontend.windows([noise(count)], 20e6, 20e6, 64, 64, False, batch=2)
    assert [(len(batch.iq), batch.valid) for batch in batches] == expected


def test_any_dtype_and_layout_is_taken_and_left_unchanged():
    iq = noise(2000)
    expected = frontend.resample(iq[::2].copy(), 25e6, 20e6)
    frozen = np.frombuffer(b"\0" + iq[::2].tobytes(), np.complex64, offset=1)
    for variant in (iq[::2], iq[::2].astype(">c16"), frozen):
        np.testing.assert_array_equal(frontend.resample(variant, 25e6, 20e6), expected)
    list(frontend.windows([iq], 20e6, 20e6, 64, 64, True, 4))
    np.testing.assert_array_equal(iq, noise(2000))


@pytest.mark.parametrize("in_rate", [20e6, 25e6])
def test_a_huge_chunk_is_not_copied_whole(in_rate):
    huge = np.broadcast_to(np.complex128(1), 10_000_000)
    tracemalloc.start()
    for _ in frontend.windows([huge], in_rate, 20e6, 16384, 14336, True, 4):
        pass
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


def test_bad_arguments_are_refused_at_the_call():
    with pytest.raises(ValueError, match="batch is 0"):
        frontend.windows([], 20e6, 20e6, 64, 64, False, 0)
    with pytest.raises(ValueError, match="hop is 0"):
        frontend.windows([], 20e6, 20e6, 64, 0, False, 1)
    with pytest.raises(ValueError, match="times apart"):
        frontend.windows([], 20, 20e6, 64, 64, False, 1)
    with pytest.raises(ValueError, match="1-D"):
        frontend.resample(np.zeros((2, 8)), 25e6, 20e6)


def test_it_works_without_gnu_radio():
    script = (
        "import sys; sys.modules['gnuradio.gr'] = sys.modules['pmt'] = None;"
        "from gnuradio.cognitive.core import frontend;"
        "assert len(frontend.resample([1] * 25, 25e6, 20e6)) == 20"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_chain_asks_for_buffers_that_let_a_sink_work_in_batches():
    chain = [
        blocks.vector_source_c(noise(10)),
        _blocks.resampler(20e6, 20e6),
        _blocks.iq_slicer(16384, 14336),
        _blocks.rms_normalize(16384, vector=True),
    ]
    flowgraph = gr.top_block()
    flowgraph.connect(*chain, blocks.null_sink(16384 * gr.sizeof_gr_complex))
    flowgraph.start()
    finish(flowgraph)
    # Once a buffer is made, max_output_buffer tells its size.
    source, _, slicer, normalizer = (block.max_output_buffer(0) for block in chain)
    if source == -1:
        pytest.skip("this GNU Radio does not tell the size of a buffer")
    assert source >= 1 << 17
    assert min(slicer, normalizer) >= 64
