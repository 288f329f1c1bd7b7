#include "resampler.h"

#include "phasors.h"
#include "resampler_filter.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace gr::cognitive::dsp {
namespace {

constexpr std::uint64_t max_term = 1 << 16;
constexpr double max_factor = 1000;

// At 20 MS/s the band ends at 8.9 MHz, just past the outer 802.11n tones at 8.75 MHz.
constexpr double passband = 0.445;
constexpr double attenuation_db = 63;

// Rounding the position to this many phases per sample of the lower rate costs -68 dB at the band
// edge, and keeps the table small however large the terms of the ratio are.
constexpr std::uint64_t max_phases = 2048;

constexpr std::size_t tap_multiple = 8;     // samples in the widest vector
constexpr std::size_t input_stretch = 8192; // samples filtered at a time; they stay in cache

std::uint64_t divide_up(std::uint64_t a, std::uint64_t b) { return (a + b - 1) / b; }

double bessel_i0(double x)
{
    double sum = 1;
    double term = 1;
    for (int k = 1; term > 1e-12 * sum; ++k) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

void check_rate(const std::string& name, double rate)
{
    if (!std::isfinite(rate) || rate <= 0)
        throw std::invalid_argument(name + " is " + to_text(rate) +
                                    ". Give a positive rate in samples per second, such as 20e6.");
}

} // namespace

std::uint64_t rate_ratio::output_index(std::uint64_t index) const
{
    return index / decimation * interpolation +
           divide_up(index % decimation * interpolation, decimation);
}

rate_ratio nearest_ratio(double in_rate, double out_rate)
{
    check_rate("in_rate", in_rate);
    check_rate("out_rate", out_rate);
    const double target = std::min(in_rate, out_rate) / std::max(in_rate, out_rate);
    if (target < 1 / max_factor)
        throw std::invalid_argument("in_rate " + to_text(in_rate) + " and out_rate " +
                                    to_text(out_rate) + " are more than " + to_text(max_factor) +
                                    " times apart. Give both in samples per second (20e6, not "
                                    "20), or resample in two stages.");

    std::uint64_t small = 1;
    std::uint64_t large = 1;
    double least_error = 1;
    for (std::uint64_t below = 1; below <= max_term && least_error > 0; ++below) {
        const double above = std::round(target * below);
        const double error = std::abs(above / below - target);
        if (above >= 1 && error < least_error) {
            small = static_cast<std::uint64_t>(above);
            large = below;
            least_error = error;
        }
    }
    return out_rate < in_rate ? rate_ratio{small, large} : rate_ratio{large, small};
}

resampler::resampler(double in_rate, double out_rate, double offset_hz)
    : d_ratio(nearest_ratio(in_rate, out_rate))
{
    if (!(std::abs(offset_hz) <= in_rate / 2))
        throw std::invalid_argument("offset_hz is " + to_text(offset_hz) +
                                    ". Give one within half of in_rate, " + to_text(in_rate / 2) +
                                    " Hz, of the centre.");
    if (offset_hz != 0)
        d_tuner.emplace(offset_hz / in_rate);
    if (!copies()) {
        design_filter();
        // History, held samples, those left for a whole tile, a stretch, and finish()'s zeros.
        d_input.resize(2 * d_taps + tuner::block + input_stretch + 2 * filter_overrun(d_ratio));
    }
    reset();
}

void resampler::design_filter()
{
    // A Kaiser-windowed sinc, cut off at half the lower rate; length and beta by Kaiser's formulas.
    const auto [interpolation, decimation] = d_ratio;
    const double bandwidth = std::min(1.0, static_cast<double>(interpolation) / decimation);
    const double transition = 2 * pi * (1 - 2 * passband) * bandwidth;
    const double length = std::ceil((attenuation_db - 7.95) / (2.285 * transition));
    const double beta = 0.1102 * (attenuation_db - 8.7);
    d_taps = divide_up(static_cast<std::uint64_t>(length), tap_multiple) * tap_multiple;
    d_phases =
        std::min({interpolation, max_phases, divide_up(max_phases * interpolation, decimation)});

    // One row more than there are phases, for positions that round up to the next sample.
    d_table.reserve((d_phases + 1) * 2 * d_taps);
    const double half = d_taps / 2;
    std::vector<double> taps(d_taps);
    for (std::size_t row = 0; row <= d_phases; ++row) {
        const double centre = half - 1 + static_cast<double>(row) / d_phases;
        for (std::size_t i = 0; i < d_taps; ++i) {
            const double angle = pi * bandwidth * (i - centre);
            const double reach = (i - centre) / half;
            taps[i] = (angle == 0 ? 1 : std::sin(angle) / angle) *
                      bessel_i0(beta * std::sqrt(std::max(0.0, 1 - reach * reach)));
        }
        // Equal gain at DC in every phase: otherwise a receiver's DC offset turns into spurs.
        const double gain = std::accumulate(taps.begin(), taps.end(), 0.0);
        for (const double tap : taps)
            d_table.insert(d_table.end(), 2, static_cast<float>(tap / gain));
    }
}

void resampler::reset()
{
    d_filled = copies() ? 0 : d_taps / 2 - 1;
    std::fill_n(d_input.begin(), d_filled, sample{});
    if (d_tuner)
        d_tuner->reset();
    d_next = d_held = 0;
    d_phase = 0;
    d_finished = false;
}

void resampler::finish()
{
    if (d_finished)
        return;
    release_input(true);
    std::fill_n(d_input.begin() + d_filled, d_taps / 2, sample{});
    d_filled += d_taps / 2;
    d_finished = true;
}

std::size_t resampler::ready() const
{
    if (copies() || d_next + d_taps > d_filled)
        return 0;
    const std::uint64_t positions = d_filled - d_taps - d_next + 1;
    return divide_up(positions * d_ratio.interpolation - d_phase, d_ratio.decimation);
}

void resampler::drop_used_input()
{
    d_filled -= d_next;
    std::memmove(d_input.data(), d_input.data() + d_next, (d_filled + d_held) * sizeof(sample));
    d_next = 0;
}

void resampler::release_input(bool all)
{
    const std::size_t count = d_tuner && !all ? d_held - d_held % tuner::block : d_held;
    for (std::size_t at = 0; d_tuner && at < count; at += tuner::block)
        d_tuner->apply(d_input.data() + d_filled + at, std::min(tuner::block, count - at));
    d_filled += count;
    d_held -= count;
}

progress resampler::process(const sample* in, std::size_t count, sample* out, std::size_t room)
{
    if (d_finished && count > 0)
        throw std::logic_error("The resampler was given samples after the end of its stream.");
    if (copies()) {
        const std::size_t copied = std::min(count, room);
        std::copy_n(in, copied, out);
        return {copied, copied};
    }

    const std::size_t tile = periods_at_once(d_ratio) * d_ratio.interpolation;
    progress done;
    while (true) {
        std::size_t outputs = std::min(ready(), room - done.produced);
        if (tile > 0 && done.consumed < count && done.produced + outputs < room)
            outputs -= outputs % tile; // the rest will fill a tile with the next stretch
        filter({d_table.data(), d_taps, d_phases, d_ratio, d_input.data() + d_next, d_phase,
                out + done.produced, outputs},
               d_scratch);
        done.produced += outputs;
        d_phase += outputs * d_ratio.decimation;
        d_next += d_phase / d_ratio.interpolation;
        d_phase %= d_ratio.interpolation;
        if (done.produced == room || done.consumed == count)
            return done;

        drop_used_input();
        const std::size_t taken = std::min(count - done.consumed, input_stretch);
        std::copy_n(in + done.consumed, taken, d_input.data() + d_filled + d_held);
        d_held += taken;
        release_input(false);
        done.consumed += taken;
    }
}

} // namespace gr::cognitive::dsp
