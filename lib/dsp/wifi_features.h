// Faster twins of `measure` and `describe` in nets/features.py, which are the definitions.
#pragma once

#include <complex>
#include <cstddef>

namespace gr::cognitive::dsp {
namespace wifi {

constexpr int token = 256, token_multiple = 16;
constexpr int measurements = 163, features = 201;
constexpr int ltf_offset = 160;
constexpr float tiny = 1e-12f;

// Rows of the measurements.
constexpr int cycles = 20;
constexpr int row_powers = 0, row_kurtosis = 16, row_despread = 17, row_sync = 18;
constexpr int row_spectrum = 20;
constexpr int row_cycles = row_spectrum + 64, row_preamble = row_cycles + 2 * cycles;

} // namespace wifi

// iq: `windows` windows of `tokens` tokens each, a multiple of token_multiple.
// out: (windows, measurements, tokens). max_lanes caps the SIMD width, for tests.
void measure_wifi(
    const std::complex<float>* iq, std::size_t windows, int tokens, float* out, int max_lanes);

// From (windows, measurements, tokens) to (windows, features, tokens).
void describe_wifi(const float* in, std::size_t windows, int tokens, float* out);

} // namespace gr::cognitive::dsp
