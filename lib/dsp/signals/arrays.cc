#include "arrays.h"

#include "dsp/simd.h"

#include <algorithm>
#include <cstring>

namespace gr::cognitive::dsp {

FOR_EACH_VECTOR_WIDTH double sum(const float* values, std::size_t count)
{
    double total = 0;
    for (std::size_t n = 0; n < count; ++n)
        total += values[n];
    return total;
}

FOR_EACH_VECTOR_WIDTH sample sum(const sample* iq, std::size_t count)
{
    float re = 0, im = 0;
    for (std::size_t n = 0; n < count; ++n) {
        re += parts(iq)[2 * n];
        im += parts(iq)[2 * n + 1];
    }
    return {re, im};
}

// Such floats rank as their bits do, and integers have no NaN to keep a loop from vectorising.
FOR_EACH_VECTOR_WIDTH std::size_t strongest(const float* values, std::size_t count)
{
    const auto bits = [values](std::ptrdiff_t n) {
        std::int32_t value;
        std::memcpy(&value, values + n, sizeof value);
        return value;
    };
    constexpr std::size_t block = 64;
    std::int32_t top = INT32_MIN;
    std::size_t place = 0;
    for (std::size_t at = 0; at + block <= count; at += block) {
        std::int32_t own = INT32_MIN;
        for (std::size_t n = 0; n < block; ++n)
            own = std::max(own, bits(at + n));
        place = own > top ? at : place;
        top = std::max(top, own);
    }
    for (std::size_t n = count / block * block; n < count; ++n)
        if (bits(n) > top)
            top = bits(place = n);
    while (bits(place) != top)
        ++place;
    return place;
}

FOR_EACH_VECTOR_WIDTH void powers(const sample* iq, std::size_t count, float* out)
{
    const float* x = parts(iq);
    for (std::size_t n = 0; n < count; ++n)
        out[n] = x[2 * n] * x[2 * n] + x[2 * n + 1] * x[2 * n + 1];
}

FOR_EACH_VECTOR_WIDTH void shift(
    const sample* iq, std::size_t count, std::complex<double> first, double frequency, sample* out)
{
    constexpr std::size_t block = 32;
    float re[block] = {1}, im[block] = {0};
    auto within = exact_turn(frequency);
#pragma GCC unroll 5
    for (std::size_t done = 1; done < block; done *= 2, within = times(within, within))
        for (std::size_t n = 0; n < done; ++n) {
            const sample next = times(sample(re[n], im[n]), sample(within));
            re[done + n] = next.real();
            im[done + n] = next.imag();
        }
    for (std::size_t at = 0; at < count; at += block, first = times(first, within)) {
        const float a = first.real(), b = first.imag(), *x = parts(iq + at);
        float* y = parts(out + at);
        for (std::size_t n = 0; n < std::min(block, count - at); ++n) {
            const float c = a * re[n] - b * im[n], s = a * im[n] + b * re[n];
            const float i = x[2 * n], q = x[2 * n + 1];
            y[2 * n] = i * c - q * s;
            y[2 * n + 1] = i * s + q * c;
        }
    }
}

floats sine_taper(std::size_t size)
{
    floats taper(size);
    const auto step = exact_turn(0.5 / size);
    auto angle = exact_turn(0.25 / size);
    for (std::size_t n = 0; 2 * n < size; ++n, angle = times(angle, step))
        taper[n] = taper[size - 1 - n] = angle.imag();
    return taper;
}

} // namespace gr::cognitive::dsp
