// Local means of a spectrogram.
#pragma once

#include "arrays.h"

namespace gr::cognitive::dsp {

//! Rows and bins to each side.
using reach_list = std::vector<std::pair<std::size_t, std::size_t>>;

/*! The mean of the cells within `rows_away` rows and `bins_away` bins of each cell.
 *
 * cells, out: (rows, bins), at least one of each. Bins wrap around, but none counts twice.
 */
void box_means(const float* cells,
               std::size_t rows,
               std::size_t bins,
               std::size_t rows_away,
               std::size_t bins_away,
               float* out);

//! The mean within reach of each value, around a circle.
inline floats smoothed(const floats& values, std::size_t reach)
{
    floats means(values.size());
    box_means(values.data(), 1, values.size(), 0, reach, means.data());
    return means;
}

} // namespace gr::cognitive::dsp
