// Twins of the two networks of nets/denoise_stream.py that tell signal from noise.
#pragma once

#include "floor.h"
#include "layers.h"

namespace gr::cognitive::dsp {

class floor_finder
{
public:
    explicit floor_finder(parameters& from);

    float run(const float* clues, int max_lanes) const;

private:
    dense<floor_clues, 96> d_first;
    dense<96, 96> d_second;
    dense<96, 64> d_third;
    dense<64, floor_candidates + 2> d_last;
};

class shrinker
{
public:
    static constexpr std::size_t tilings = 3, means = 7;

    //! rows * cells is a multiple of 16. So are the first tiling's rows, which the others' divide.
    struct tiles {
        const float* logs; //!< (means, rows, cells)
        std::size_t rows, cells;
        float* gains; //!< (rows, cells)
    };

    explicit shrinker(parameters& from);

    //! shares: (tilings, the first tiling's rows).
    void run(const std::array<tiles, tilings>& all, float* shares, int max_lanes) const;

private:
    static constexpr std::size_t told = 4, all_told = tilings * told;

    struct cell_gains {
        explicit cell_gains(parameters& from) : first(from), second(from), gain(from) {}

        //! tales: (told, times).
        template <class V>
        void run(const tiles& own, std::size_t times, float* tales) const;

        dense<means, 16> first;
        dense<16, 8> second;
        dense<8, 1> gain;
    };

    template <class V>
    void blend(const float* tales, std::size_t times, float* shares) const;

    std::array<cell_gains, tilings> d_tilings;
    dense<2 * all_told, 16> d_hidden;
    dense<16, tilings> d_blend;
};

} // namespace gr::cognitive::dsp
