#pragma once

#include "stream.h"

#include <vector>

namespace gr::cognitive::dsp {

/*!
 * Moves one frequency to the centre. The stream's DC is taken out first, since it would become a
 * tone. DC is the mean of recent blocks, each weighted by how quiet it is, so bursts hardly move
 * it.
 */
class tuner
{
public:
    static constexpr std::size_t block = 512;

    //! frequency: in cycles a sample.
    explicit tuner(double frequency);

    //! Tunes the next block in place. Only a stream's last may be shorter than `block`.
    void apply(sample* iq, std::size_t count);

    void reset();

private:
    void follow_dc(const sample* iq, std::size_t count);

    double d_frequency;
    std::vector<sample> d_within; // the turn of each sample from its block's first
    double d_turns = 0;           // of the next block's first sample
    std::complex<double> d_dc;
    double d_weight = 0;
};

} // namespace gr::cognitive::dsp
