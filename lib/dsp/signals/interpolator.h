// A signal's values between its samples.
#pragma once

#include <complex>
#include <cstddef>

namespace gr::cognitive::dsp {

//! Row p weighs `taps` samples for a position p / phases past sample `taps / 2 - 1` of them.
struct filter_bank {
    const float* weights; //!< (phases + 1, taps, 2): each twice, for I and for Q
    std::size_t phases;
    std::size_t taps; //!< a multiple of 4
};

/*! Samples outside the input are zero. A position that is not finite gives zero.
 *
 * The input and the bank each hold under 2^29 values.
 */
void interpolate(const std::complex<float>* in,
                 std::size_t size,
                 const double* positions,
                 std::size_t count,
                 const filter_bank& bank,
                 std::complex<float>* out,
                 int max_lanes = 16);

} // namespace gr::cognitive::dsp
