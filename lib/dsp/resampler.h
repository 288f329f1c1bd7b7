#pragma once

#include "stream.h"
#include "tuner.h"

#include <volk/volk_alloc.hh>

#include <optional>

namespace gr::cognitive::dsp {

//! Output rate over input rate, in lowest terms.
struct rate_ratio {
    std::uint64_t interpolation;
    std::uint64_t decimation;

    //! The first output at or after input `index`, which is also how many `index` inputs give.
    std::uint64_t output_index(std::uint64_t index) const;
};

/*!
 * The ratio nearest to out_rate / in_rate with terms up to 65536; it is off by under 8 ppm.
 * Throws std::invalid_argument unless the rates are positive and within a factor of 1000.
 */
rate_ratio nearest_ratio(double in_rate, double out_rate);

/*!
 * Polyphase resampler with no delay: output k lies at input position k * decimation /
 * interpolation, and the stream is taken as zero outside its ends. The response is flat to 0.445
 * of the lower rate and at least 60 dB down from 0.555 of it. A ratio of one copies.
 * An offset_hz other than zero is moved to the centre first, by `tuner`.
 *
 * Each output is one dot product summed in a fixed order, so chunking never changes a bit.
 */
class resampler
{
public:
    resampler(double in_rate, double out_rate, double offset_hz);

    rate_ratio ratio() const { return d_ratio; }

    //! Works until the input is used up or `room` outputs are written.
    progress process(const sample* in, std::size_t count, sample* out, std::size_t room);

    //! Ends the stream. The last outputs become ready; give no more input until reset().
    void finish();
    bool finished() const { return d_finished; }

    //! How many outputs process() can write without further input.
    std::size_t ready() const;

    void reset();

private:
    bool copies() const { return !d_tuner && d_ratio.interpolation == d_ratio.decimation; }
    void design_filter();
    void drop_used_input();
    void release_input(bool all);

    rate_ratio d_ratio;
    std::optional<tuner> d_tuner;
    std::size_t d_taps = 0;      // per phase
    std::size_t d_phases = 0;    // rows of d_table per input sample
    volk::vector<float> d_table; // each tap twice, for I and for Q
    volk::vector<float> d_scratch;
    volk::vector<sample> d_input;
    std::size_t d_filled = 0;  // samples in d_input
    std::size_t d_held = 0;    // more after those, which await a whole block for the tuner
    std::size_t d_next = 0;    // the first of them that the next output needs
    std::uint64_t d_phase = 0; // the next output's fractional position, times interpolation
    bool d_finished = false;
};

} // namespace gr::cognitive::dsp
