#include "interpolator.h"

#include "dsp/lanes.h"

#include <algorithm>

namespace gr::cognitive::dsp {
namespace {

constexpr int block = 64, together = 4;

//! For each position of a block: its first sample, and its row's place among the weights.
struct reads {
    std::int32_t firsts[block], rows[block];

    reads(const double* positions, int count, const filter_bank& bank, std::int32_t size)
    {
        const std::int32_t taps = bank.taps;
        const double phases = bank.phases, beyond = size + 2.0 * taps;
        for (int n = 0; n < count; ++n) {
            const double own = positions[n] + taps; // positive, so that a cast rounds down
            const double place = (own > 0) & (own < beyond) ? own : 0;
            const auto whole = std::int32_t(place);
            rows[n] = std::int32_t((place - whole) * phases + 0.5) * 2 * taps;
            firsts[n] = whole - taps - (taps / 2 - 1);
        }
    }
};

sample near_an_end(const sample* in, int size, int first, const float* row, int taps)
{
    sample sum;
    for (int k = std::max(-first, 0); k < std::min(taps, size - first); ++k)
        sum += in[first + k] * row[2 * k];
    return sum;
}

template <class V>
void inside(const sample* in, const reads& at, int n, const filter_bank& bank, sample* out)
{
    V sums[together] = {};
    const float* const x = reinterpret_cast<const float*>(in);
    for (std::size_t k = 0; k < 2 * bank.taps; k += lanes<V>)
#pragma GCC unroll 4
        for (int m = 0; m < together; ++m)
            sums[m] +=
                load<V>(x + 2 * at.firsts[n + m] + k) * load<V>(bank.weights + at.rows[n + m] + k);
    float* const y = reinterpret_cast<float*>(out);
    if constexpr (lanes<V> == 8) {
        const auto halved = [](const V& a, const V& b) {
            return pick<0, 1, 2, 3, 8, 9, 10, 11>(a, b) + pick<4, 5, 6, 7, 12, 13, 14, 15>(a, b);
        };
        const V a = halved(sums[0], sums[2]), b = halved(sums[1], sums[3]);
        store(y, pick<0, 1, 8, 9, 4, 5, 12, 13>(a, b) + pick<2, 3, 10, 11, 6, 7, 14, 15>(a, b));
    } else {
        for (int m = 0; m < together; m += 2)
            store(y + 2 * m,
                  pick<0, 1, 4, 5>(sums[m], sums[m + 1]) + pick<2, 3, 6, 7>(sums[m], sums[m + 1]));
    }
}

} // namespace

void interpolate(const sample* in,
                 std::size_t size,
                 const double* positions,
                 std::size_t count,
                 const filter_bank& bank,
                 sample* out,
                 int max_lanes)
{
    const auto all = [&](auto* v) {
        using V = std::conditional_t<sizeof *v == sizeof(floats4), floats4, floats8>;
        const int last = int(size) - int(bank.taps);
        for (std::size_t done = 0; done < count; done += block, out += block) {
            const int some = std::min<std::size_t>(block, count - done);
            const reads at(positions + done, some, bank, size);
            const auto fits = [last](int first) { return first >= 0 && first <= last; };
            for (int n = 0; n < some;)
                if (n + together <= some &&
                    std::all_of(at.firsts + n, at.firsts + n + together, fits)) {
                    inside<V>(in, at, n, bank, out + n);
                    n += together;
                } else {
                    out[n] =
                        near_an_end(in, size, at.firsts[n], bank.weights + at.rows[n], bank.taps);
                    ++n;
                }
        }
    };
    with_widest(all, max_lanes);
}

} // namespace gr::cognitive::dsp
