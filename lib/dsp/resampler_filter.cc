#include "resampler_filter.h"

#include "lanes.h"

#include <algorithm>

namespace gr::cognitive::dsp {
namespace {

constexpr std::size_t widest = lanes<floats16>;
constexpr std::size_t shared = 4; // periods of a lane that share the load of a tap

// VOLK's dot product costs more in dispatch than these few taps do in arithmetic, and its result
// depends on alignment.

template <typename Half, typename Whole>
void add_halves(const Whole& whole, Half& sum)
{
    Half halves[2];
    std::memcpy(halves, &whole, sizeof halves);
    sum = halves[0] + halves[1];
}

sample add_lanes(const floats4& lanes) { return {lanes[0] + lanes[2], lanes[1] + lanes[3]}; }

sample add_lanes(const floats8& lanes)
{
    floats4 sum;
    add_halves(lanes, sum);
    return add_lanes(sum);
}

sample add_lanes(const floats16& lanes)
{
    floats8 sum;
    add_halves(lanes, sum);
    return add_lanes(sum);
}

template <typename Vector>
void filter_each(const filter_job job)
{
    // Outputs computed side by side, to hide the latency of each one's sum.
    constexpr std::size_t group = 4;

    const std::uint64_t interpolation = job.ratio.interpolation;
    const std::uint64_t whole_step = job.ratio.decimation / interpolation;
    const std::uint64_t phase_step = job.ratio.decimation % interpolation;
    const std::uint64_t row_scale = (std::uint64_t{job.phases} << 32) / interpolation;
    const std::size_t row_length = 2 * job.taps;

    const sample* in = job.in;
    std::uint64_t phase = job.phase;
    for (std::size_t done = 0; done < job.count; done += group) {
        const float* samples[group];
        const float* taps[group];
        sample* out[group];
        for (std::size_t k = 0; k < group; ++k) {
            samples[k] = reinterpret_cast<const float*>(in);
            taps[k] = job.table + ((phase * row_scale + (1ULL << 31)) >> 32) * row_length;
            out[k] = job.out + std::min(done + k, job.count - 1);
            // A short last group repeats its last output, so that all take the same path.
            if (done + k + 1 < job.count) {
                phase += phase_step;
                const bool carry = phase >= interpolation;
                phase -= carry ? interpolation : 0;
                in += whole_step + carry;
            }
        }
        Vector sums[group] = {};
        for (std::size_t i = 0; i < row_length; i += lanes<Vector>) {
            for (std::size_t k = 0; k < group; ++k) {
                Vector x, h;
                std::memcpy(&x, samples[k] + i, sizeof x);
                std::memcpy(&h, taps[k] + i, sizeof h);
                sums[k] += x * h;
            }
        }
        for (std::size_t k = 0; k < group; ++k)
            *out[k] = add_lanes(sums[k]);
    }
}

std::size_t round_up(std::size_t count, std::size_t step)
{
    return (count + step - 1) / step * step;
}

/*
 * Each lane takes its own run of whole periods, so all are at the same phase. A tap is then one
 * number for every lane, loads are aligned, and no sum crosses lanes.
 */
template <typename V>
void filter_in_lanes(const filter_job job, volk::vector<float>& scratch)
{
    constexpr std::size_t width = lanes<V>, square = width / 2; // samples of a lane in a square
    const auto [up, down] = job.ratio;
    const std::size_t periods = round_up(job.count, width * shared * up) / (width * up);
    const std::size_t outputs = periods * up, inputs = round_up(periods * down + job.taps, square);
    scratch.resize(std::max(scratch.size(), 2 * width * (inputs + outputs + square)));
    float* const across = scratch.data(); // for each sample, a vector of I and one of Q
    float* const sums = across + 2 * width * inputs;

    V rows[width];
    for (std::size_t n = 0; n < inputs; n += square) {
        for (std::size_t lane = 0; lane < width; ++lane)
            rows[lane] =
                load<V>(reinterpret_cast<const float*>(job.in + lane * periods * down + n));
        transpose(rows);
        for (std::size_t i = 0; i < width; ++i)
            store(across + (2 * n + i) * width, rows[i]);
    }

    for (std::size_t period = 0; period < periods; period += shared) {
        std::size_t first = period * down, phase = job.phase;
        for (std::size_t k = 0; k < up; ++k) {
            const float* taps = job.table + phase * 2 * job.taps;
            const float* x = across + 2 * width * first;
            V parts[2 * shared] = {};
            for (std::size_t t = 0; t < job.taps; ++t, x += 2 * width)
                for (std::size_t i = 0; i < 2 * shared; ++i)
                    parts[i] += load<V>(x + (i / 2 * 2 * down + i % 2) * width) * taps[2 * t];
            for (std::size_t i = 0; i < 2 * shared; ++i)
                store(sums + (2 * ((period + i / 2) * up + k) + i % 2) * width, parts[i]);
            first += (phase + down) / up;
            phase = (phase + down) % up;
        }
    }

    for (std::size_t n = 0; n < outputs; n += square) {
        for (std::size_t i = 0; i < width; ++i)
            rows[i] = load<V>(sums + (2 * n + i) * width);
        transpose(rows);
        for (std::size_t lane = 0; lane < width; ++lane) {
            const std::size_t at = lane * outputs + n, end = std::min(job.count, at - n + outputs);
            if (const V row = rows[lane]; at + square <= end)
                store(reinterpret_cast<float*>(job.out + at), row);
            else if (at < end)
                std::memcpy(static_cast<void*>(job.out + at), &row, (end - at) * sizeof(sample));
        }
    }
}

} // namespace

std::size_t periods_at_once(rate_ratio ratio)
{
    return ratio.interpolation <= 32 && ratio.decimation <= 64 ? widest * shared : 0;
}

std::size_t filter_overrun(rate_ratio ratio)
{
    const std::size_t periods = periods_at_once(ratio);
    return periods > 0 ? (periods + 1) * ratio.decimation + widest : 0;
}

void filter(const filter_job& job, volk::vector<float>& scratch)
{
    if (job.count == 0)
        return;
    with_widest(
        [&](auto* vector) {
            using V = vector_of<decltype(vector)>;
            if (periods_at_once(job.ratio))
                filter_in_lanes<V>(job, scratch);
            else
                filter_each<V>(job);
        },
        widest);
}

} // namespace gr::cognitive::dsp
