#pragma once

#include <gnuradio/block.h>
#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>

#include <algorithm>

namespace gr::cognitive {

/*!
 * Whether input 0 is empty and will stay so.
 *
 * The scheduler ends a block, without telling it, once such an input cannot meet its forecast.
 * A block with a tail to write therefore forecasts no input when this is true.
 */
inline bool input_ended(const gr::block& block)
{
    const auto input = block.detail()->input(0);
    const gr::thread::scoped_lock guard(*input->mutex());
    return input->done() && input->items_available() == 0;
}

//! Samples in a stream's output buffer. Calls of half as many make the scheduler's cost small.
inline constexpr long stream_buffer_samples = 1 << 18;

//! Items in an output buffer of windows: 64, so that a Python block gets batches, up to 32 MiB.
inline long window_buffer_items(long window)
{
    return std::max(stream_buffer_samples / window, std::clamp((1L << 22) / window, 4L, 64L));
}

} // namespace gr::cognitive
