#include "slicer.h"

#include <algorithm>
#include <stdexcept>

namespace gr::cognitive::dsp {

slicer::slicer(std::int64_t window, std::int64_t hop)
    : d_window(checked_window(window)), d_hop(hop), d_held(d_window)
{
    if (hop < 1)
        throw std::invalid_argument("hop is " + std::to_string(hop) +
                                    ". Give the distance between window starts, at least 1 "
                                    "sample; a hop equal to the window leaves no overlap.");
}

progress slicer::process(const sample* in, std::size_t count, sample* out, std::size_t room)
{
    // Positions count from the first held sample, so in[0] is at d_ahead.
    const std::uint64_t end = d_ahead + count;
    const std::uint64_t reach = std::max<std::uint64_t>(d_window, d_hop);
    const auto copy = [&](std::uint64_t from, std::uint64_t to, sample* target) {
        if (from < d_ahead) {
            const std::uint64_t held = std::min(to, d_ahead) - from;
            if (target != d_held.data() + from)
                std::copy_n(d_held.data() + from, held, target);
            target += held;
            from += held;
        }
        if (from < to)
            std::copy_n(in + (from - d_ahead), to - from, target);
    };

    std::uint64_t start = 0;
    std::size_t produced = 0;
    for (; produced < room && end - start > reach; ++produced, start += d_hop)
        copy(start, start + d_window, out + produced * d_window);

    // Out of room, the input stays with the caller; otherwise the unfinished window is kept.
    const std::uint64_t stop = end - start > reach ? std::max(start, d_ahead) : end;
    copy(start, std::min<std::uint64_t>(stop, start + d_window), d_held.data());
    const std::size_t consumed = stop - d_ahead;
    d_ahead = stop - start;
    return {consumed, produced};
}

std::size_t slicer::finish(sample* out)
{
    const std::size_t valid = std::min<std::uint64_t>(d_ahead, d_window);
    if (valid > 0)
        std::fill_n(std::copy_n(d_held.data(), valid, out), d_window - valid, sample{});
    reset();
    return valid;
}

} // namespace gr::cognitive::dsp
