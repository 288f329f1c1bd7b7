// A spectrogram that can be turned back into samples.
#pragma once

#include "box_means.h"

namespace gr::cognitive::dsp {

constexpr float pedestal = 0.1;

//! Frames overlap by half and wrap around. A cell is `frames` by `bins`, with one gain.
struct tiling {
    std::size_t size; //!< of a frame: a power of two, from 8 up
    std::size_t frames;
    std::size_t bins; //!< 1 or 2

    std::size_t row() const { return frames * size / 2; }

    //! iq: `rows` times row(). spectra: (rows, frames, size).
    void analyse(const sample* iq, std::size_t rows, sample* spectra) const;

    //! logs: (reaches, rows, size / bins), of the local means of power over noise, plus `pedestal`.
    void describe(const sample* spectra,
                  std::size_t rows,
                  double noise,
                  const reach_list& reaches,
                  float* logs) const;

    //! Adds to `iq`. gains: one for each cell. shares: a further one for each of `spans` equal
    //! parts.
    void synthesise(const sample* spectra,
                    std::size_t rows,
                    const float* gains,
                    const float* shares,
                    std::size_t spans,
                    sample* iq) const;
};

} // namespace gr::cognitive::dsp
