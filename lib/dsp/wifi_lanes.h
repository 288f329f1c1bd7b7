// SIMD vectors whose lanes are different tokens of one window.
#pragma once

#include "lanes.h"
#include "wifi_features.h"

#include <array>
#include <cmath>
#include <complex>
#include <utility>

namespace gr::cognitive::dsp::wifi {

using cfloat = std::complex<float>;

template <class V>
V root(const V& value)
{
    V out{};
    for (int lane = 0; lane < lanes<V>; lane++)
        out[lane] = std::sqrt(value[lane]);
    return out;
}

// Each lane's next token: the lanes of `own` move down, and the last is the first of `next`.
template <class V>
V ahead(const V& own, const V& next)
{
    return shuffle<1, false>(own, next, std::make_integer_sequence<int, lanes<V>>());
}

// A 64-point transform of every lane at once, as 8 x 8. FFT libraries want each transform's
// samples side by side, and moving them there costs more than the transform.
class Fft64
{
public:
    Fft64()
    {
        for (int n = 0; n < 64; n++)
            d_twiddles[n] = turn(-(n / 8) * (n % 8) / 64.0);
    }

    // sample(n) gives input n, and bin(k, value) takes output k.
    template <class V, class Sample, class Bin>
    void run(Sample sample, Bin bin) const
    {
        Complex<V> middle[64], z[8];
        for (int column = 0; column < 8; column++) {
            for (int n = 0; n < 8; n++)
                z[n] = sample(8 * n + column);
            eight(z);
            for (int k = 0; k < 8; k++)
                middle[8 * k + column] = z[k] * d_twiddles[8 * k + column];
        }
        for (int row = 0; row < 8; row++) {
            for (int n = 0; n < 8; n++)
                z[n] = middle[8 * row + n];
            eight(z);
            for (int k = 0; k < 8; k++)
                bin(8 * k + row, z[k]);
        }
    }

private:
    std::array<cfloat, 64> d_twiddles;
};

} // namespace gr::cognitive::dsp::wifi
