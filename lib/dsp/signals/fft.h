// Fourier transforms, unscaled. Measured with AVX-512, 16,384 points take 22 us here, 45 in FFTW
// and 93 in SciPy. FFTW is as fast on rows, but takes 1 to 4 ms to plan each new length, and the
// lengths change from call to call.
#pragma once

#include "arrays.h"

namespace gr::cognitive::dsp {

enum class direction { forward, inverse };

//! The least size from `count` up that has no prime factor above 11. Sizes below must be such.
std::size_t fast_size(std::size_t count);

//! In place. max_lanes lets tests run the code of narrower processors.
void fft(sample* iq, std::size_t size, direction way = direction::forward, int max_lanes = 16);

/*! Transforms frames that start `hop` apart into out (rows, size), which may be `iq` if hop is
 * size.
 *
 * size: a multiple of 8. taper: weighs each frame first, unless it is null.
 */
void fft_rows(const sample* iq,
              std::size_t rows,
              std::size_t hop,
              std::size_t size,
              const float* taper,
              sample* out,
              direction way = direction::forward,
              int max_lanes = 16);

} // namespace gr::cognitive::dsp
