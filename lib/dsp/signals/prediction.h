// Linear prediction of a window, for the repairs.
#pragma once

#include "arrays.h"

namespace gr::cognitive::dsp {

//! lags[k] is the mean of iq[n + k] conj(iq[n]), with zeros beyond the ends, for k up to `order`.
void autocorrelation(const sample* iq,
                     std::size_t count,
                     std::size_t order,
                     std::complex<double>* lags);

/*! The power that a filter of order + 1 taps leaves of each sample, run forwards and backwards.
 *
 * order: under count. The first `order` of `forward`, and the last of `backward`, are zero.
 */
void prediction_errors(const sample* iq,
                       std::size_t count,
                       const sample* taps,
                       std::size_t order,
                       float* forward,
                       float* backward,
                       int max_lanes = 16);

} // namespace gr::cognitive::dsp
