// A faster twin of `measure` in nets/features.py, which is the definition.
#pragma once

#include <complex>
#include <cstddef>

namespace gr::cognitive::dsp {

constexpr int wifi_measurements = 163;
constexpr int wifi_token = 256;
constexpr int wifi_token_multiple = 16;

// iq: `windows` windows of `tokens` tokens each, a multiple of wifi_token_multiple.
// out: (windows, wifi_measurements, tokens). max_lanes caps the SIMD width, for tests.
void measure_wifi(
    const std::complex<float>* iq, std::size_t windows, int tokens, float* out, int max_lanes);

} // namespace gr::cognitive::dsp
