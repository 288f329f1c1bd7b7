#include "noise_nets.h"

#include "tiling.h"

#include <numeric>

namespace gr::cognitive::dsp {
namespace {

constexpr float always_kept = 8;

template <std::size_t count>
std::array<float, count> silu(std::array<float, count> values)
{
    for (float& value : values)
        value *= sigmoid(value);
    return values;
}

} // namespace

floor_finder::floor_finder(parameters& from)
    : d_first(from), d_second(from), d_third(from), d_last(from)
{
}

float floor_finder::run(const float* clues, int max_lanes) const
{
    std::array<float, floor_candidates + 2> last;
    with_widest(
        [&](auto*) {
            const auto hidden = silu(d_second(silu(d_first(clues)).data()));
            last = d_last(rectified(d_third(hidden.data())).data());
        },
        max_lanes);
    const float top = *std::max_element(last.begin(), last.begin() + floor_candidates);
    const float trim = last[floor_candidates], doubt = last.back();
    float odds = 0, chosen = 0;
    for (std::size_t n = 0; n < floor_candidates; ++n) {
        odds += std::exp(last[n] - top);
        chosen += std::exp(last[n] - top) * clues[n];
    }
    return chosen / odds + 0.2f * trim - larger(doubt, 0.f) -
           std::log1p(std::exp(-std::abs(doubt)));
}

shrinker::shrinker(parameters& from)
    : d_tilings{cell_gains(from), cell_gains(from), cell_gains(from)}, d_hidden(from), d_blend(from)
{
}

template <class V>
void shrinker::cell_gains::run(const tiles& own, std::size_t times, float* tales) const
{
    const std::size_t count = own.rows * own.cells, each = times / own.rows;
    const std::size_t strip = std::gcd(count, std::lcm(own.cells, 256)); // whole rows and vectors
    const scratch room(told * strip / 2);
    float* const kept = parts(room);
    for (std::size_t start = 0; start < count; start += strip) {
        for (std::size_t at = start; at < start + strip; at += lanes<V>) {
            V logs[means];
            for (std::size_t n = 0; n < means; ++n)
                logs[n] = load<V>(own.logs + n * count + at);
            auto wide = rectified(first(logs));
            for (V& value : wide)
                value += value;
            const auto hidden = rectified(second(wide.data()));
            const V least = 1 - always_kept / (exponential(logs[0]) + (1 - pedestal));
            store(own.gains + at,
                  larger(1 / (1 + exponential(-2 * gain(hidden.data())[0])), least));
            for (std::size_t n = 0; n < told; ++n)
                store(kept + n * strip + at - start, hidden[n]);
        }
        for (std::size_t n = 0; n < told; ++n)
            for (std::size_t at = 0; at < strip; at += own.cells) {
                const float* row = kept + n * strip + at;
                std::fill_n(tales + n * times + (start + at) / own.cells * each, each,
                            std::accumulate(row, row + own.cells, 1.f));
            }
    }
    for (std::size_t at = 0; at < told * times; at += lanes<V>)
        store(tales + at, logarithm(load<V>(tales + at)));
}

template <class V>
void shrinker::blend(const float* tales, std::size_t times, float* shares) const
{
    V both[2 * all_told], *const usual = both + all_told;
    for (std::size_t n = 0; n < all_told; ++n)
        usual[n] = V{} + float(sum(tales + n * times, times) / times);
    for (std::size_t at = 0; at < times; at += lanes<V>) {
        for (std::size_t n = 0; n < all_told; ++n)
            both[n] = load<V>(tales + n * times + at) - usual[n];
        auto odds = d_blend(rectified(d_hidden(both)).data());
        const V top = larger(larger(odds[0], odds[1]), odds[2]);
        for (V& each : odds)
            each = exponential(each - top);
        for (std::size_t n = 0; n < tilings; ++n)
            store(shares + n * times + at, odds[n] / (odds[0] + odds[1] + odds[2]));
    }
}

void shrinker::run(const std::array<tiles, tilings>& all, float* shares, int max_lanes) const
{
    const std::size_t times = all[0].rows;
    floats tales(all_told * times);
    with_widest(
        [&](auto* v) {
            using V = vector_of<decltype(v)>;
            for (std::size_t n = 0; n < tilings; ++n)
                d_tilings[n].run<V>(all[n], times, &tales[n * told * times]);
            blend<V>(tales.data(), times, shares);
        },
        max_lanes);
}

} // namespace gr::cognitive::dsp
