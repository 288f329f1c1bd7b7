// The arithmetic of `resampler`.
#pragma once

#include "resampler.h"

namespace gr::cognitive::dsp {

struct filter_job {
    const float* table; // a row for each phase, with each tap twice
    std::size_t taps;
    std::size_t phases;
    rate_ratio ratio;
    const sample* in; // the first output's first sample
    std::uint64_t phase;
    sample* out;
    std::size_t count;
};

/*!
 * How many periods of this ratio, of `decimation` inputs each, are filtered side by side; zero if
 * its terms are too large for that. Fewer cost as much.
 */
std::size_t periods_at_once(rate_ratio ratio);

//! May read filter_overrun() samples past those that it needs; they change nothing.
void filter(const filter_job& job, volk::vector<float>& scratch);

std::size_t filter_overrun(rate_ratio ratio);

} // namespace gr::cognitive::dsp
