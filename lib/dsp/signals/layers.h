// Layers in single precision, for the compiled twins of the networks in nets/.
#pragma once

#include "arrays.h"
#include "vector_math.h"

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
