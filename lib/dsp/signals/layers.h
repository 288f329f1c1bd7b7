// Layers in single precision, for the compiled twins of the networks in nets/.
#pragma once

#include "arrays.h"
#include "dsp/lanes.h"

#include <algorithm>
#include <stdexcept>

namespace gr::cognitive::dsp {

//! A network's parameters, joined in torch's order. Each layer takes its own as it is made.
class parameters
{
public:
    parameters(const float* values, std::size_t count) : d_next(values), d_left(count) {}

    //! Throws std::invalid_argument if they run out.
    const float* take(std::size_t count)
    {
        if (count > d_left)
            throw std::invalid_argument("Pass all of this network's parameters.");
        d_left -= count;
        return std::exchange(d_next, d_next + count);
    }

    std::size_t left() const { return d_left; }

private:
    const float* d_next;
    std::size_t d_left;
};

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

inline float sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

template <class T, std::size_t count>
std::array<T, count> rectified(const std::array<T, count>& in)
{
    auto values = in;
    for (T& value : values)
        value = larger(value, T{});
    return values;
}

//! torch's Linear, on floats, or on vectors whose lanes are separate inputs.
template <std::size_t inputs, std::size_t outputs>
class dense
{
public:
    explicit dense(parameters& from)
    {
        for (std::size_t out = 0; out < outputs; ++out)
            for (auto& row : d_weights)
                row[out] = *from.take(1);
        std::copy_n(from.take(outputs), outputs, d_bias);
    }

    template <class T>
    std::array<T, outputs> operator()(const T* in) const
    {
        std::array<T, outputs> sums;
        for (std::size_t out = 0; out < outputs; ++out)
            sums[out] = T{} + d_bias[out];
        for (std::size_t n = 0; n < inputs; ++n)
            for (std::size_t out = 0; out < outputs; ++out)
                sums[out] += in[n] * d_weights[n][out];
        return sums;
    }

private:
    alignas(64) float d_weights[inputs][outputs], d_bias[outputs];
};

} // namespace gr::cognitive::dsp
