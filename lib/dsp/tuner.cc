#include "tuner.h"

#include "phasors.h"
#include "simd.h"

#include <cmath>
#include <utility>

namespace gr::cognitive::dsp {
namespace {

constexpr double memory = 15.0 / 16; // of a block's weight, after one more block

constexpr std::size_t sum_lanes = 32; // even ones hold I, odd ones Q

//! The mean and the mean power of `count` samples, a multiple of 4.
FOR_EACH_VECTOR_WIDTH std::pair<std::complex<double>, double> means(const sample* iq,
                                                                    std::size_t count)
{
    const float* parts = reinterpret_cast<const float*>(iq);
    double sums[sum_lanes] = {}, squares[sum_lanes] = {};
    const auto add = [&](std::size_t n, std::size_t lanes) {
        for (std::size_t i = 0; i < lanes; ++i) {
            sums[i] += parts[n + i];
            squares[i] += double(parts[n + i]) * parts[n + i];
        }
    };
    const std::size_t whole = 2 * count / sum_lanes * sum_lanes;
    for (std::size_t n = 0; n < whole; n += sum_lanes)
        add(n, sum_lanes);
    add(whole, 2 * count - whole);
    std::complex<double> sum;
    double energy = 0;
    for (std::size_t i = 0; i < sum_lanes; i += 2) {
        sum += std::complex(sums[i], sums[i + 1]);
        energy += squares[i] + squares[i + 1];
    }
    return {sum / double(count), energy / count};
}

FOR_EACH_VECTOR_WIDTH void
mix(sample* iq, std::size_t count, sample dc, const sample* within, sample first)
{
    for (std::size_t n = 0; n < count; ++n)
        iq[n] = times(iq[n] - dc, times(within[n], first));
}

} // namespace

tuner::tuner(double frequency) : d_frequency(frequency), d_within(block)
{
    for (std::size_t n = 0; n < block; ++n)
        d_within[n] = turn(-frequency * n);
}

void tuner::reset()
{
    d_turns = d_weight = 0;
    d_dc = 0;
}

void tuner::follow_dc(const sample* iq, std::size_t count)
{
    const std::size_t used = count - count % 4;
    const auto [mean, power] = means(iq, used);
    if (!std::isfinite(power))
        return;
    const double variance = power - std::norm(mean);
    if (!(variance > 1e-12 * power)) { // silence: follow it at once, and learn afresh after it
        d_dc = mean;
        d_weight = 0;
        return;
    }
    d_weight = memory * d_weight + used / variance;
    d_dc += (mean - d_dc) * (used / variance / d_weight);
}

void tuner::apply(sample* iq, std::size_t count)
{
    follow_dc(iq, count);
    mix(iq, count, sample(d_dc), d_within.data(), turn(d_turns));
    d_turns = std::fmod(d_turns - d_frequency * block, 1.0);
}

} // namespace gr::cognitive::dsp
