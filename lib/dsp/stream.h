#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>

namespace gr::cognitive::dsp {

using sample = std::complex<float>;

//! What one call of a streaming kernel took and gave.
struct progress {
    std::size_t consumed = 0;
    std::size_t produced = 0;
};

//! The longest window, in samples.
inline constexpr std::int64_t max_window = 1 << 20;

//! Returns `window`; throws std::invalid_argument unless it is from 1 to max_window.
std::size_t checked_window(std::int64_t window);

//! A number as error messages show it.
std::string to_text(double value);

} // namespace gr::cognitive::dsp
