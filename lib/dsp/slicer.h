#pragma once

#include "stream.h"

#include <volk/volk_alloc.hh>

namespace gr::cognitive::dsp {

/*!
 * Cuts one segment after another into windows; window k starts at sample k * hop of its segment.
 *
 * A window is held back until a sample shows that another one follows, so every segment with a
 * sample in it ends with exactly one window from finish(), and no window is all padding.
 */
class slicer
{
public:
    //! Throws std::invalid_argument for a window or hop out of range.
    slicer(std::int64_t window, std::int64_t hop);

    std::size_t window() const { return d_window; }
    std::uint64_t hop() const { return d_hop; }

    //! Works until the input is used up or `room` windows are written; `produced` counts windows.
    progress process(const sample* in, std::size_t count, sample* out, std::size_t room);

    //! Whether finish() has a window to write.
    bool pending() const { return d_ahead > 0; }

    /*!
     * Writes the segment's last window, padded with zeros, and starts a new segment.
     * Returns its count of real samples: zero, with nothing written, if the segment was empty.
     */
    std::size_t finish(sample* out);

    void reset() { d_ahead = 0; }

private:
    std::size_t d_window;
    std::uint64_t d_hop;
    volk::vector<sample> d_held; // the next window's samples that earlier calls brought
    std::uint64_t d_ahead = 0;   // samples consumed since the next window's start
};

} // namespace gr::cognitive::dsp
