// IQ as files and pipes hold it, to complex floats with a full scale of 1.
#pragma once

#include "stream.h"

#include <cstdint>
#include <optional>

namespace gr::cognitive::dsp {

//! How I, then Q, is stored. kind: 'f', 'i' or 'u'. bits: of each of the two.
struct encoding {
    char kind;
    int bits;
    bool big_endian;

    std::size_t sample_bytes() const { return bits / 4; }
};

//! first_bad: the first sample that is NaN or infinite. error: errno, if a read failed.
struct decoded {
    std::size_t count = 0;
    std::optional<std::size_t> first_bad;
    int error = 0;
};

//! `stored` need not be aligned. Throws std::invalid_argument for an encoding that no file has.
decoded decode(encoding type, const std::uint8_t* stored, sample* out, std::size_t count);

//! Fewer than `count` only at the file's end or after an error.
decoded
read_file(encoding type, const char* path, std::int64_t offset, sample* out, std::size_t count);

} // namespace gr::cognitive::dsp
