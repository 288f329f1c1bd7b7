// Functions of each lane of a vector.
#pragma once

#include "dsp/lanes.h"

namespace gr::cognitive::dsp {

template <class V>
using ints = decltype(V{} < V{});

template <class T>
T larger(const T& a, const T& b)
{
    return a > b ? a : b;
}

template <class T>
T clamped(const T& x, float low, float high)
{
    const T raised = larger(x, T{} + low);
    return raised < high ? raised : T{} + high;
}

template <class V>
float total(const V& values)
{
    float sum = 0;
    for (int lane = 0; lane < lanes<V>; ++lane)
        sum += values[lane];
    return sum;
}

//! Within 1e-5 of its value, for powers from -80 to 80.
template <class V>
V exponential(const V& power)
{
    const V twos = clamped(power, -80, 80) * 1.44269504f;
    const auto exponent = __builtin_convertvector(twos + 127.5f, ints<V>);
    const V x = (twos - __builtin_convertvector(exponent - 127, V)) * 0.69314718f;
    V series = x * (1.f / 720);
    for (const float term : {1.f / 120, 1.f / 24, 1.f / 6, 1.f / 2, 1.f})
        series = (series + term) * x;
    return (series + 1) * V(exponent << 23);
}

//! Within 1e-6, for normal positive numbers.
template <class V>
V logarithm(const V& x)
{
    constexpr std::int32_t root_half = 0x3f3504f3, mantissa = (1 << 23) - 1;
    const ints<V> bits = (ints<V>(x) & INT32_MAX) - root_half;
    const V near_one = V((bits & mantissa) + root_half), z = (near_one - 1) / (near_one + 1);
    const V series = z * (2 + z * z * (2.f / 3 + z * z * (2.f / 5 + z * z * (2.f / 7))));
    return series + __builtin_convertvector(bits >> 23, V) * 0.69314718f;
}

} // namespace gr::cognitive::dsp
