#include "prediction.h"

#include "dsp/lanes.h"

#include <algorithm>

namespace gr::cognitive::dsp {
namespace {

constexpr std::size_t block = 512; // samples that stay in the cache

//! I and Q apart, of a block and the `order` samples after it, with zeros beyond the end.
template <class T>
struct split_block {
    std::vector<T> re, im;

    explicit split_block(std::size_t order) : re(block + order), im(block + order) {}

    void set(const sample* iq, std::size_t left)
    {
        const std::size_t some = std::min(left, re.size());
        for (std::size_t n = 0; n < some; ++n) {
            re[n] = parts(iq)[2 * n];
            im[n] = parts(iq)[2 * n + 1];
        }
        std::fill(re.begin() + some, re.end(), 0);
        std::fill(im.begin() + some, im.end(), 0);
    }
};

} // namespace

void autocorrelation(const sample* iq,
                     std::size_t count,
                     std::size_t order,
                     std::complex<double>* lags)
{
    split_block<double> x(order);
    std::fill_n(lags, order + 1, 0);
    const auto all = [&](auto*) {
        for (std::size_t at = 0; at < count; at += block) {
            x.set(iq + at, count - at);
            for (std::size_t k = 0; k <= order; ++k) {
                double re = 0, im = 0;
                for (std::size_t n = 0; n < block; ++n) {
                    re += x.re[n + k] * x.re[n] + x.im[n + k] * x.im[n];
                    im += x.im[n + k] * x.re[n] - x.re[n + k] * x.im[n];
                }
                lags[k] += std::complex(re, im) / double(count);
            }
        }
    };
    with_widest(all, 16);
}

void prediction_errors(const sample* iq,
                       std::size_t count,
                       const sample* taps,
                       std::size_t order,
                       float* forward,
                       float* backward,
                       int max_lanes)
{
    split_block<float> x(order);
    std::fill_n(forward, order, 0.f);
    std::fill_n(backward + count - order, order, 0.f);
    const auto all = [&](auto* v) {
        using V = vector_of<decltype(v)>;
        float powers[2][block];
        for (std::size_t at = 0; at + order < count; at += block) {
            x.set(iq + at, count - at);
            for (std::size_t n = 0; n < block; n += 2 * lanes<V>) {
                Complex<V> sums[2][2] = {};
                for (std::size_t k = 0; k <= order; ++k)
#pragma GCC unroll 2
                    for (int half = 0; half < 2; ++half) {
                        const std::size_t from = n + k + half * lanes<V>;
                        const Complex<V> z{load<V>(&x.re[from]), load<V>(&x.im[from])};
                        sums[0][half].add_product(z, taps[order - k]);
                        sums[1][half].add_product(z, std::conj(taps[k]));
                    }
#pragma GCC unroll 4
                for (int k = 0; k < 4; ++k)
                    store(&powers[k / 2][n + k % 2 * lanes<V>], sums[k / 2][k % 2].norm());
            }
            const std::size_t some = std::min(block, count - order - at);
            std::copy_n(powers[0], some, forward + order + at);
            std::copy_n(powers[1], some, backward + at);
        }
    };
    with_widest(all, max_lanes);
}

} // namespace gr::cognitive::dsp
