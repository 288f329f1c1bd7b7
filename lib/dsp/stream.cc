#include "stream.h"

#include <cstdio>
#include <stdexcept>

namespace gr::cognitive::dsp {

std::size_t checked_window(std::int64_t window)
{
    if (window < 1 || window > max_window)
        throw std::invalid_argument("window is " + std::to_string(window) +
                                    ". Give a length from 1 to " + std::to_string(max_window) +
                                    " samples.");
    return static_cast<std::size_t>(window);
}

std::string to_text(double value)
{
    char text[32];
    std::snprintf(text, sizeof text, "%.10g", value);
    return text;
}

} // namespace gr::cognitive::dsp
