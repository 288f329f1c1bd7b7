#define _FILE_OFFSET_BITS 64

#include "stored_samples.h"

#include "simd.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>

namespace gr::cognitive::dsp {
namespace {

constexpr bool is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
constexpr std::size_t scratch_bytes = 1 << 16; // few system calls, and it stays in the cache

//! A value narrower than T fills its top bytes.
template <class T, std::size_t size, bool big_endian>
T load(const std::uint8_t* stored)
{
    std::uint8_t bytes[sizeof(T)] = {};
    if constexpr (size == sizeof(T) && big_endian == is_big_endian)
        std::memcpy(bytes, stored, size);
    else
        for (std::size_t n = 0; n < size; ++n) // from the most significant
            bytes[is_big_endian ? n : sizeof(T) - 1 - n] = stored[big_endian ? n : size - 1 - n];
    T value;
    std::memcpy(&value, bytes, sizeof(T));
    return value;
}

template <class T, std::size_t size, bool big_endian>
void convert(const std::uint8_t* __restrict stored, float* __restrict out, std::size_t values)
{
    for (std::size_t n = 0; n < values; ++n) {
        const T value = load<T, size, big_endian>(stored + n * size);
        if constexpr (std::is_floating_point_v<T>) {
            out[n] = float(value);
        } else { // flipping the top bit centres an unsigned value exactly, even at 32 bits
            constexpr std::uint32_t half = 1u << (8 * sizeof(T) - 1);
            const auto centred = std::make_signed_t<T>(std::is_signed_v<T> ? value : value ^ half);
            out[n] = float(centred) * (1.0f / half);
        }
    }
}

using converter = void (*)(const std::uint8_t*, float*, std::size_t);

template <class T, std::size_t size = sizeof(T)>
converter converter_of(bool big_endian)
{
    if (big_endian && size > 1)
        return convert<T, size, true>;
    return [](const std::uint8_t* stored, float* out, std::size_t values) {
        with_widest([=](auto*) { convert<T, size, false>(stored, out, values); }, 16);
    };
}

converter converter_for(encoding type)
{
    const auto is = [type](char kind, int bits) { return type.kind == kind && type.bits == bits; };
    const bool big = type.big_endian;
    const converter found = is('f', 32)   ? converter_of<float>(big)
                            : is('f', 64) ? converter_of<double>(big)
                            : is('i', 8)  ? converter_of<std::int8_t>(big)
                            : is('u', 8)  ? converter_of<std::uint8_t>(big)
                            : is('i', 16) ? converter_of<std::int16_t>(big)
                            : is('u', 16) ? converter_of<std::uint16_t>(big)
                            : is('i', 24) ? converter_of<std::int32_t, 3>(big)
                            : is('i', 32) ? converter_of<std::int32_t>(big)
                            : is('u', 32) ? converter_of<std::uint32_t>(big)
                                          : nullptr;
    if (!found)
        throw std::invalid_argument("No samples are stored with that kind and number of bits.");
    return found;
}

FOR_EACH_VECTOR_WIDTH bool any_bad(const float* values, std::size_t count)
{
    int bad = 0;
    for (std::size_t n = 0; n < count; ++n)
        bad |= !(std::abs(values[n]) <= std::numeric_limits<float>::max());
    return bad;
}

//! Counts the next `count` samples of `out`.
void add(decoded& done, encoding type, const sample* out, std::size_t count)
{
    const float* values = reinterpret_cast<const float*>(out + done.count);
    if (type.kind == 'f' && !done.first_bad && any_bad(values, 2 * count)) {
        const auto is_finite = [](float value) { return std::isfinite(value); };
        const float* bad = std::find_if_not(values, values + 2 * count, is_finite);
        done.first_bad = done.count + (bad - values) / 2;
    }
    done.count += count;
}

} // namespace

decoded decode(encoding type, const std::uint8_t* stored, sample* out, std::size_t count)
{
    decoded done;
    converter_for(type)(stored, reinterpret_cast<float*>(out), 2 * count);
    add(done, type, out, count);
    return done;
}

decoded
read_file(encoding type, const char* path, std::int64_t offset, sample* out, std::size_t count)
{
    const converter to_floats = converter_for(type);
    const bool is_native = type.kind == 'f' && type.bits == 32 && type.big_endian == is_big_endian;
    const std::size_t size = type.sample_bytes();
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return {0, {}, errno};
    alignas(64) std::uint8_t scratch[scratch_bytes];
    decoded done;
    while (done.count < count) {
        float* values = reinterpret_cast<float*>(out + done.count);
        const std::size_t most = (is_native ? 4 : 1) * scratch_bytes / size;
        const ssize_t got = pread(file, is_native ? static_cast<void*>(values) : scratch,
                                  std::min(most, count - done.count) * size,
                                  offset + std::int64_t(done.count * size));
        if (got < 0 && errno == EINTR)
            continue;
        if (got < ssize_t(size)) {
            done.error = got < 0 ? errno : 0;
            break;
        }
        if (!is_native)
            to_floats(scratch, values, got / size * 2);
        add(done, type, out, got / size);
    }
    close(file);
    return done;
}

} // namespace gr::cognitive::dsp
