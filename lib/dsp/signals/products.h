// Sums of products in 16-bit integers, which multiply twice as fast as floats.
#pragma once

#include "carriers.h"
#include "layers.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace gr::cognitive::dsp {

//! Each lane of x, and `weights`, holds two 16-bit numbers. Adds both products to the lane's sum.
inline void add_products(ints<floats4>& sums, const ints<floats4>& x, std::int32_t weights)
{
    sums +=
        (((x & 0xffff) ^ 0x8000) - 0x8000) * std::int16_t(weights) + (x >> 16) * (weights >> 16);
}

#ifdef __x86_64__
[[gnu::target("avx2")]] inline void
add_products(ints<floats8>& sums, const ints<floats8>& x, std::int32_t weights)
{
    sums += ints<floats8>(_mm256_madd_epi16(__m256i(x), _mm256_set1_epi32(weights)));
}

// In assembly, since GCC 12 copies the intrinsic's sums between registers at every step.
[[gnu::target("avx512f")]] inline void
add_products(ints<floats16>& sums, const ints<floats16>& x, std::int32_t weights)
{
    auto own = sums;
    asm("vpdpwssd %2, %1, %0" : "+v"(own) : "v"(+x), "v"(_mm512_set1_epi32(weights)));
    sums = own;
}
#endif

//! The lanes that `add_products` has on this processor. With 4, it is slower than floats.
inline int product_lanes()
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return __builtin_cpu_supports("avx512vnni") ? 16 : 8;
#endif
    return 4;
}

//! One value of each token.
struct alignas(64) channel : std::array<float, segment> {
    template <class V>
    V get(std::size_t token) const
    {
        return load<V>(data() + token);
    }
};

//! The largest size among some values, and never quite zero.
template <class V>
class peak_meter
{
public:
    void see(const V& values) { d_top = larger(d_top, ints<V>(values) & INT32_MAX); }

    float peak() const
    {
        float top = 1e-20;
        for (int lane = 0; lane < lanes<V>; ++lane)
            top = std::max(top, V(d_top)[lane]);
        return top;
    }

private:
    ints<V> d_top{}; // sizes rank as their bits do
};

//! Channels in 15 bits, two in each integer, with zeros before and after each.
class rounded_channels
{
public:
    static constexpr std::size_t most = 40, margin = 16, stride = segment + margin;
    static constexpr float largest = (1 << 14) - 1;

    //! peak: no value is larger.
    template <class V>
    void set(const channel* from, std::size_t count, float peak)
    {
        d_unit = peak / largest;
        const float scale = largest / peak;
        for (std::size_t c = 0; c < count; c += 2)
            for (std::size_t t = 0; t < segment; t += lanes<V>) {
                const auto raised = [&](const channel& own) { // positive, so a cast rounds down
                    return __builtin_convertvector(own.get<V>(t) * scale + 32768.5f, ints<V>);
                };
                const ints<V> low = raised(from[c]) ^ 0x8000, high = raised(from[c + 1]) - 0x8000;
                store(&d_pairs[margin + c / 2 * stride + t], low | high * 0x10000);
            }
    }

    const float* pairs() const { return d_pairs + margin; } //!< as the bits of floats
    float unit() const { return d_unit; }

private:
    alignas(64) float d_pairs[most / 2 * stride + margin] = {};
    float d_unit = 1;
};

//! Weights (outputs, taps, inputs). A group is the outputs group + k * groups, for k from 0 to 3.
template <std::size_t inputs, std::size_t taps, std::size_t outputs>
class rounded_weights
{
public:
    static constexpr std::size_t groups = (outputs + 3) / 4, terms = taps * inputs;
    static_assert(inputs % 2 == 0 && inputs <= rounded_channels::most);

    //! largest: of the integers that they will multiply.
    rounded_weights(const float* weights, float largest)
    {
        for (std::size_t out = 0; out < outputs; ++out, weights += terms) {
            float sum = 1e-20, peak = 0;
            for (std::size_t n = 0; n < terms; ++n) {
                sum += std::abs(weights[n]);
                peak = std::max(peak, std::abs(weights[n]));
            }
            const float room = INT32_MAX / largest - terms; // so that no sum overflows
            const float unit = d_units[out] = std::max(sum / room, peak / INT16_MAX);
            for (std::size_t n = 0; n < terms; ++n)
                d_pairs[out % groups][n / 2][out / groups] |=
                    std::uint32_t(std::uint16_t(std::lrint(weights[n] / unit))) << n % 2 * 16;
        }
    }

    //! Adds one tap's products for some vectors of tokens. stride: between x's pairs of channels.
    template <class I, int across>
    void add(std::size_t group,
             std::size_t tap,
             const float* x,
             std::size_t stride,
             I (&sums)[across][4]) const
    {
        for (std::size_t pair = 0; pair < inputs / 2; ++pair, x += stride)
#pragma GCC unroll 4
            for (int n = 0; n < across; ++n) {
                const auto both = load<I>(x + n * lanes<I>);
#pragma GCC unroll 4
                for (int k = 0; k < 4; ++k)
                    add_products(sums[n][k], both, d_pairs[group][tap * inputs / 2 + pair][k]);
            }
    }

    //! unit: the value of 1 in the input.
    template <class V>
    V value(const ints<V>& sum, std::size_t group, int k, float unit) const
    {
        return __builtin_convertvector(sum, V) * (d_units[group + k * groups] * unit);
    }

private:
    std::uint32_t d_pairs[groups][terms / 2][4] = {};
    float d_units[4 * groups] = {};
};

} // namespace gr::cognitive::dsp
