#pragma once

#include <gnuradio/block.h>
#include <gnuradio/cognitive/api.h>

#include <cstdint>

namespace gr::cognitive {

/*!
 * \brief Scales each window of complex samples to unit RMS, and tags the gain that it took out.
 *
 * Every window gets rms_gain, with input = output * rms_gain + DC. NaN and infinite samples are
 * left out of the statistics, become zeros and are counted in bad_samples. A window_valid tag on a
 * window's first item marks the rest of it as padding, which is left out too and comes out as
 * zeros. Input tags pass unchanged.
 */
class COGNITIVE_API rms_normalize : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<rms_normalize>;

    /*!
     * \param window samples normalised together, from 1 to 1048576
     * \param vector true if each item is a window; false for a stream, which is taken in
     *        consecutive stretches of `window` samples, a shorter last one included
     * \param remove_dc subtract each window's mean first
     * \param floor the linear RMS under which a window is silence, and passes with a gain of 1
     * \throws std::invalid_argument
     */
    static sptr make(std::int64_t window = 1024,
                     bool vector = false,
                     bool remove_dc = false,
                     double floor = 1e-12);

    virtual std::int64_t window() const = 0;
};

} // namespace gr::cognitive
