#include "stream_tags.h"

#include <cmath>

namespace gr::cognitive {

std::optional<double> to_number(const pmt::pmt_t& value)
{
    if (pmt::is_uint64(value))
        return static_cast<double>(pmt::to_uint64(value));
    if ((pmt::is_real(value) || pmt::is_integer(value)) && std::isfinite(pmt::to_double(value)))
        return pmt::to_double(value);
    return std::nullopt;
}

std::optional<std::uint64_t> to_count(const pmt::pmt_t& value)
{
    if (pmt::is_uint64(value) || (pmt::is_integer(value) && pmt::to_long(value) >= 0))
        return pmt::to_uint64(value);
    return std::nullopt;
}

std::optional<timestamp> timestamp::from_pmt(const pmt::pmt_t& value)
{
    if (!pmt::is_tuple(value) || pmt::length(value) != 2)
        return std::nullopt;
    const auto seconds = to_count(pmt::tuple_ref(value, 0));
    const auto fraction = to_number(pmt::tuple_ref(value, 1));
    if (!seconds || !fraction)
        return std::nullopt;
    return timestamp{*seconds, *fraction};
}

pmt::pmt_t timestamp::to_pmt() const
{
    return pmt::make_tuple(pmt::from_uint64(seconds), pmt::from_double(fraction));
}

timestamp timestamp::shifted(double by_s) const
{
    const double sum = fraction + by_s;
    double whole = std::floor(sum);
    double rest = sum - whole;
    if (rest >= 1) { // a tiny negative sum rounds up to a whole second
        whole += 1;
        rest = 0;
    }
    if (!(std::abs(whole) < 0x1p62))
        return {seconds, sum};
    if (whole < -static_cast<double>(seconds))
        return {0, static_cast<double>(seconds) + sum};
    return {seconds + static_cast<std::int64_t>(whole), rest};
}

double timestamp::seconds_since(const timestamp& other) const
{
    const auto whole = static_cast<std::int64_t>(seconds - other.seconds);
    return static_cast<double>(whole) + (fraction - other.fraction);
}

} // namespace gr::cognitive
