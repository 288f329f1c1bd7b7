// Twins of the networks that read symbols. Each takes tokens and facts from symbol_reader.
#pragma once

#include "symbol_trunk.h"

namespace gr::cognitive::dsp {

//! Remodulator of nets/denoise_stream.py.
class remodulator
{
public:
    explicit remodulator(parameters& from);

    //! clean: as the tokens. errors: one for each segment.
    void run(const float* tokens,
             const float* facts,
             std::size_t segments,
             float* clean,
             float* errors,
             int max_lanes) const;

private:
    static constexpr std::size_t width = 40, narrow = 6, shapes = 4, ways = shapes + 5;

    template <class V>
    float rebuild(trunk_state& now, float* out) const;

    symbol_trunk<width, 1, 2, 4> d_trunk;
    convolution<width, 1, narrow + token_values> d_decide_and_near;
    convolution<narrow, 13, token_values * (1 + shapes)> d_pulses;
    dense<summary_size, ways> d_trust;
    dense<summary_size + 1, 32> d_error_hidden;
    dense<32, 1> d_error;
};

//! ModulationNamer of nets/modulation.py.
class modulation_namer
{
public:
    //! It has as many labels as the parameters allow.
    explicit modulation_namer(parameters& from);

    std::size_t labels() const { return d_last.size() / (hidden + 1); }

    //! logits: (segments, labels).
    void run(const float* tokens,
             const float* facts,
             std::size_t segments,
             float* logits,
             int max_lanes) const;

private:
    static constexpr std::size_t hidden = 128;

    symbol_trunk<32, 1, 3> d_trunk;
    dense<summary_size, hidden> d_hidden;
    floats d_last; // each label's weights, and then their biases
};

} // namespace gr::cognitive::dsp
