// Complex arithmetic on SIMD vectors whose lanes are different tokens of one window.
#pragma once

#include "simd.h"

#include <array>
#include <cmath>
#include <complex>
#include <cstring>
#include <utility>

namespace gr::cognitive::dsp::wifi {

using cfloat = std::complex<float>;

constexpr int token = 256;
constexpr float tiny = 1e-12f;
constexpr double pi = 3.14159265358979323846;

inline cfloat turn(double turns) { return cfloat(std::polar(1.0, 2 * pi * turns)); }

template <class V>
V load(const float* from)
{
    V value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

template <class V>
void store(float* to, const V& value)
{
    std::memcpy(to, &value, sizeof value);
}

template <class V>
V root(const V& value)
{
    V out{};
    for (int lane = 0; lane < lanes<V>; lane++)
        out[lane] = std::sqrt(value[lane]);
    return out;
}

// Lane i of the result is lane first + i / 2 of a, or of b for odd i, when zipping; otherwise it
// is lane first + i of a followed by b.
template <int first, bool zip, class V, int... i>
V shuffle(const V& a, const V& b, std::integer_sequence<int, i...>)
{
#ifdef __clang__
    return __builtin_shufflevector(a, b, (first + (zip ? i / 2 + i % 2 * lanes<V> : i))...);
#else
    return __builtin_shuffle(a, b,
                             decltype(a < b){(first + (zip ? i / 2 + i % 2 * lanes<V> : i))...});
#endif
}

// Each lane's next token: the lanes of `own` move down, and the last is the first of `next`.
template <class V>
V ahead(const V& own, const V& next)
{
    return shuffle<1, false>(own, next, std::make_integer_sequence<int, lanes<V>>());
}

// Of a square: as many rows as lanes.
template <class V>
void transpose(V* rows)
{
    constexpr int half = lanes<V> / 2;
    constexpr auto all = std::make_integer_sequence<int, lanes<V>>();
#pragma GCC unroll 4
    for (int size = 1; size < lanes<V>; size *= 2) {
        V mixed[lanes<V>];
        for (int i = 0; i < half; i++) {
            mixed[2 * i] = shuffle<0, true>(rows[i], rows[half + i], all);
            mixed[2 * i + 1] = shuffle<half, true>(rows[i], rows[half + i], all);
        }
        for (int i = 0; i < lanes<V>; i++)
            rows[i] = mixed[i];
    }
}

template <class V>
struct Complex {
    V re, im;

    Complex operator+(const Complex& z) const { return {re + z.re, im + z.im}; }
    Complex operator-(const Complex& z) const { return {re - z.re, im - z.im}; }
    Complex operator*(const V& gain) const { return {re * gain, im * gain}; }
    Complex operator*(float gain) const { return {re * gain, im * gain}; }
    Complex operator*(const Complex& z) const
    {
        return {re * z.re - im * z.im, re * z.im + im * z.re};
    }
    Complex operator*(cfloat z) const
    {
        return {re * z.real() - im * z.imag(), re * z.imag() + im * z.real()};
    }
    void operator+=(const Complex& z) { *this = *this + z; }
    Complex conj() const { return {re, -im}; }
    V norm() const { return re * re + im * im; }

    // *this += x * tap, in an order that fuses into four multiply-adds.
    void add_product(const Complex& x, cfloat tap)
    {
        re = re + x.re * tap.real() - x.im * tap.imag();
        im = im + x.re * tap.imag() + x.im * tap.real();
    }
};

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
    template <class V>
    static Complex<V> minus_j(const Complex<V>& z)
    {
        return {z.im, -z.re};
    }

    template <class V>
    static std::array<Complex<V>, 4> four(const Complex<V>* z) // of z[0], z[2], z[4], z[6]
    {
        const auto a = z[0] + z[4], b = z[0] - z[4], c = z[2] + z[6], d = minus_j(z[2] - z[6]);
        return {a + c, b + d, a - c, b - d};
    }

    template <class V>
    static void eight(Complex<V>* z)
    {
        const auto even = four(z);
        auto odd = four(z + 1);
        odd[1] = (odd[1] + minus_j(odd[1])) * 0.70710678f;
        odd[2] = minus_j(odd[2]);
        odd[3] = (minus_j(odd[3]) - odd[3]) * 0.70710678f;
        for (int k = 0; k < 4; k++) {
            z[k] = even[k] + odd[k];
            z[k + 4] = even[k] - odd[k];
        }
    }

    std::array<cfloat, 64> d_twiddles;
};

} // namespace gr::cognitive::dsp::wifi
