// `convolve` of nets/symbols.py, along a segment's tokens.
#pragma once

#include "products.h"

namespace gr::cognitive::dsp {

template <std::size_t inputs, std::size_t taps, std::size_t outputs, std::size_t step = 1>
class convolution
{
public:
    static constexpr std::size_t groups = (outputs + 3) / 4;

    explicit convolution(parameters& from)
        : d_weights(from.take(outputs * taps * inputs), rounded_channels::largest)
    {
    }

    //! take(group, token, values) gets a group's four outputs for a vector of tokens.
    template <class V, class Take>
    void run(const rounded_channels& in, Take take) const
    {
        constexpr int across = lanes<V> == 16 ? 4 : 2; // so that the sums stay in registers
        const float unit = in.unit();
        for (std::size_t first = 0; first < segment; first += across * lanes<V>)
            for (std::size_t group = 0; group < groups; ++group) {
                ints<V> sums[across][4] = {};
                const float* const x = in.pairs() + first - taps / 2 * step;
                for (std::size_t tap = 0; tap < taps; ++tap)
                    d_weights.add(group, tap, x + tap * step, in.stride, sums);
#pragma GCC unroll 4
                for (int n = 0; n < across; ++n) {
                    V values[4];
#pragma GCC unroll 4
                    for (int k = 0; k < 4; ++k)
                        values[k] = d_weights.template value<V>(sums[n][k], group, k, unit);
                    take(group, first + n * lanes<V>, values);
                }
            }
    }

    //! Sets, or adds to, 4 * groups channels, and returns their largest size.
    template <class V, bool add = false>
    float write(const rounded_channels& in, channel* out) const
    {
        peak_meter<V> meter;
        run<V>(in, [out, &meter](std::size_t group, std::size_t token, const V* values) {
#pragma GCC unroll 4
            for (int k = 0; k < 4; ++k) {
                float* const own = &out[group + k * groups][token];
                const V value = add ? load<V>(own) + values[k] : values[k];
                store(own, value);
                meter.see(value);
            }
        });
        return meter.peak();
    }

private:
    rounded_weights<inputs, taps, outputs> d_weights;
};

//! Three taps by Winograd's F(2, 3): two tokens `step` apart share four products, not six.
template <std::size_t inputs, std::size_t outputs, int step>
class paired_convolution
{
public:
    explicit paired_convolution(parameters& from)
        : d_weights(combined(from).data(), 2 * rounded_channels::largest)
    {
    }

    //! As convolution's.
    template <class V, class Take>
    void run(const rounded_channels& in, Take take) const
    {
        static_assert(lanes<V> % step == 0);
        constexpr std::size_t across = 2, stride = across * lanes<V>;
        constexpr auto all = std::make_integer_sequence<int, lanes<V>>();
        const float unit = in.unit();
        alignas(64) float x[4][inputs / 2 * stride];
        for (std::size_t first = 0; first < segment; first += 2 * stride) {
            for (std::size_t at = 0; at < inputs / 2 * stride; at += lanes<V>) {
                const float* own = in.pairs() + at / stride * in.stride + first + at % stride * 2;
                const auto [a, b] = parted<V>(own - step, all);
                const auto [c, d] = parted<V>(own + step, all);
                using shorts [[gnu::vector_size(sizeof(V))]] = std::int16_t;
                store(x[0] + at, shorts(a) - shorts(c));
                store(x[1] + at, shorts(b) + shorts(c));
                store(x[2] + at, shorts(c) - shorts(b));
                store(x[3] + at, shorts(d) - shorts(b));
            }
            for (std::size_t group = 0; group < d_weights.groups; ++group) {
                ints<V> early[across][4] = {}, late[across][4] = {};
                d_weights.add(group, 1, x[1], stride, early);
                d_weights.add(group, 2, x[2], stride, late);
#pragma GCC unroll 8
                for (std::size_t n = 0; n < 4 * across; ++n) {
                    const auto one = early[n / 4][n % 4], other = late[n / 4][n % 4];
                    early[n / 4][n % 4] = one + other;
                    late[n / 4][n % 4] = one - other;
                }
                d_weights.add(group, 0, x[0], stride, early);
                d_weights.add(group, 3, x[3], stride, late);
#pragma GCC unroll 4
                for (std::size_t n = 0; n < 2 * across; ++n) {
                    V values[4];
#pragma GCC unroll 4
                    for (int k = 0; k < 4; ++k) {
                        const auto &a = early[n / 2][k], &b = late[n / 2][k];
                        const auto sum = n % 2 ? merged<lanes<V>>(a, b, all) : merged<0>(a, b, all);
                        values[k] = d_weights.template value<V>(sum, group, k, unit);
                    }
                    take(group, first + n * lanes<V>, values);
                }
            }
        }
    }

private:
    static floats combined(parameters& from)
    {
        floats all(outputs * 4 * inputs);
        for (float* to = all.data(); to < all.data() + all.size(); to += 4 * inputs) {
            const float *a = from.take(3 * inputs), *b = a + inputs, *c = b + inputs;
            for (std::size_t n = 0; n < inputs; ++n) {
                to[n] = a[n];
                to[inputs + n] = (a[n] + b[n] + c[n]) / 2;
                to[2 * inputs + n] = (a[n] - b[n] + c[n]) / 2;
                to[3 * inputs + n] = c[n];
            }
        }
        return all;
    }

    // Of two vectors of tokens, the earlier and the later of each two.
    template <class V, int... i>
    static auto parted(const float* x, std::integer_sequence<int, i...>)
    {
        const V a = load<V>(x), b = load<V>(x + lanes<V>);
        return std::array{ints<V>(pick<(i + i / step * step)...>(a, b)),
                          ints<V>(pick<(i + i / step * step + step)...>(a, b))};
    }

    // The reverse, for the vector of tokens from this one on.
    template <int from, class I, int... i>
    static I merged(const I& early, const I& late, std::integer_sequence<int, i...>)
    {
        constexpr auto place = [](int t) {
            return t / step % 2 * lanes<I> + t / (2 * step) * step + t % step;
        };
        return pick<place(from + i)...>(early, late);
    }

    rounded_weights<inputs, 4, outputs> d_weights;
};

} // namespace gr::cognitive::dsp
