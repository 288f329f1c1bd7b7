#pragma once

#include "stream.h"

namespace gr::cognitive::dsp {

//! 240 dB below full scale, so under any receiver's noise in any sample format.
inline constexpr double default_floor = 1e-12;

//! What normalising one window took out.
struct normalization {
    double gain;             //!< input = output * gain + DC; 1 for silence
    std::size_t bad_samples; //!< NaN and infinite samples, which became zeros
};

//! Scales windows to unit RMS. The result does not depend on where in memory they lie.
class normalizer
{
public:
    //! A window whose RMS is under `floor` keeps its size. Throws std::invalid_argument.
    normalizer(bool remove_dc, double floor);

    //! Writes `length` samples: the first `valid` normalised, then zeros. `out` may be `in`.
    normalization apply(const sample* in, std::size_t length, std::size_t valid, sample* out) const;

private:
    bool d_remove_dc;
    double d_floor;
};

} // namespace gr::cognitive::dsp
