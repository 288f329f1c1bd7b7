// Loops over whole arrays, which the other files here are built from.
#pragma once

#include "dsp/phasors.h"

#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

namespace gr::cognitive::dsp {

using floats = std::vector<float>;
using samples = std::vector<sample>;

//! Uninitialised samples, which start on a cache line.
class scratch
{
public:
    explicit scratch(std::size_t count) : d_bytes(new char[count * sizeof(sample) + line]) {}

    operator sample*() const
    {
        return reinterpret_cast<sample*>(&d_bytes[-std::uintptr_t(d_bytes.get()) % line]);
    }

private:
    static constexpr std::size_t line = 64;
    std::unique_ptr<char[]> d_bytes;
};

inline const float* parts(const sample* iq) { return reinterpret_cast<const float*>(iq); }
inline float* parts(sample* iq) { return reinterpret_cast<float*>(iq); }

//! A place on a circle of `count` places.
inline std::size_t wrapped(std::int64_t place, std::int64_t count)
{
    return (place % count + count) % count;
}

double sum(const float* values, std::size_t count);
sample sum(const sample* iq, std::size_t count);

//! The first place of the largest, among at least one value, none of them negative.
std::size_t strongest(const float* values, std::size_t count);

//! |x|^2.
void powers(const sample* iq, std::size_t count, float* out);

//! out[n] = iq[n] * first * exp(2 pi j frequency n). It may work in place.
void shift(
    const sample* iq, std::size_t count, std::complex<double> first, double frequency, sample* out);

//! sin(pi (n + 1/2) / size).
floats sine_taper(std::size_t size);

} // namespace gr::cognitive::dsp
