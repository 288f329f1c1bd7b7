#include "tiling.h"

#include "fft.h"
#include "vector_math.h"

#include <algorithm>

namespace gr::cognitive::dsp {
namespace {

// A cell is `width` floats of each of its frames.
template <std::size_t width>
[[gnu::always_inline]] inline void
add_powers(const float* __restrict x, std::size_t count, float scale, float* __restrict cells)
{
    for (std::size_t k = 0; k < count; ++k)
        for (std::size_t n = 0; n < width; ++n)
            cells[k] += x[width * k + n] * x[width * k + n] * scale;
}

template <std::size_t width>
[[gnu::always_inline]] inline void
weigh(const float* __restrict x, std::size_t count, const float* gains, float* __restrict out)
{
    for (std::size_t k = 0; k < count; ++k)
        for (std::size_t n = 0; n < width; ++n)
            out[width * k + n] = x[width * k + n] * gains[k];
}

FOR_EACH_VECTOR_WIDTH void measure_cells(
    const tiling& shape, const sample* spectra, std::size_t rows, float scale, float* cells)
{
    const std::size_t count = shape.size / shape.bins;
    std::fill_n(cells, rows * count, pedestal);
    for (std::size_t row = 0; row < rows; ++row, cells += count)
        for (std::size_t frame = 0; frame < shape.frames; ++frame, spectra += shape.size)
            shape.bins == 1 ? add_powers<2>(parts(spectra), count, scale, cells)
                            : add_powers<4>(parts(spectra), count, scale, cells);
}

FOR_EACH_VECTOR_WIDTH void weigh_cells(
    const tiling& shape, const sample* spectra, std::size_t rows, const float* gains, sample* out)
{
    const std::size_t count = shape.size / shape.bins;
    for (std::size_t row = 0; row < rows; ++row, gains += count)
        for (std::size_t frame = 0; frame < shape.frames;
             ++frame, spectra += shape.size, out += shape.size)
            shape.bins == 1 ? weigh<2>(parts(spectra), count, gains, parts(out))
                            : weigh<4>(parts(spectra), count, gains, parts(out));
}

// frames: (count, 2 * hop) floats, which follow one more. out: (count, hop).
FOR_EACH_VECTOR_WIDTH void overlap_add(const float* frames,
                                       std::size_t count,
                                       std::size_t hop,
                                       const float* taper,
                                       float* __restrict out)
{
    for (std::size_t f = 0; f < count; ++f, frames += 2 * hop, out += hop)
        for (std::size_t n = 0; n < hop; ++n)
            out[n] = frames[n] * taper[n] + (frames - hop)[n] * taper[hop + n];
}

FOR_EACH_VECTOR_WIDTH void share_out(
    const float* x, const float* shares, std::size_t spans, std::size_t each, float* __restrict out)
{
    for (std::size_t span = 0; span < spans; ++span, x += each, out += each)
        for (std::size_t n = 0; n < each; ++n)
            out[n] += x[n] * shares[span];
}

void take_logs(float* values, std::size_t count)
{
    const auto all = [&](auto* v) {
        using V = vector_of<decltype(v)>;
        std::size_t n = 0;
        for (; n + lanes<V> <= count; n += lanes<V>)
            store(values + n, logarithm(load<V>(values + n)));
        for (; n < count; ++n)
            values[n] = std::log(values[n]);
    };
    with_widest(all, 16);
}

} // namespace

void tiling::analyse(const sample* iq, std::size_t rows, sample* spectra) const
{
    const std::size_t count = rows * row(), edge = size / 4;
    const scratch padded(count + 2 * edge);
    std::copy_n(iq, edge, std::copy_n(iq, count, std::copy_n(iq + count - edge, edge, +padded)));
    fft_rows(padded, rows * frames, size / 2, size, sine_taper(size).data(), spectra);
}

void tiling::describe(const sample* spectra,
                      std::size_t rows,
                      double noise,
                      const reach_list& reaches,
                      float* logs) const
{
    const std::size_t count = rows * size / bins;
    const scratch cells(count / 2);
    measure_cells(*this, spectra, rows, 2 / (size * frames * bins * noise), parts(cells));
    for (const auto& [rows_away, bins_away] : reaches) {
        box_means(parts(cells), rows, size / bins, rows_away, bins_away, logs);
        take_logs(logs, count);
        logs += count;
    }
}

void tiling::synthesise(const sample* spectra,
                        std::size_t rows,
                        const float* gains,
                        const float* shares,
                        std::size_t spans,
                        sample* iq) const
{
    const std::size_t count = rows * row(), edge = size / 4;
    const std::size_t hop = size / 2, most = std::max<std::size_t>(8192 / size, 16); // in the cache
    const std::size_t strip = (most + frames - 1) / frames;
    const scratch room(hop + strip * frames * size), joined(count + edge);
    sample* const weighed = room + hop;
    floats taper(2 * size);
    const floats once = sine_taper(size);
    for (std::size_t n = 0; n < size; ++n)
        taper[2 * n] = taper[2 * n + 1] = once[n] / size;
    std::fill_n(+room, hop, 0);
    for (std::size_t first = 0; first < rows; first += strip) {
        const std::size_t some = std::min(strip, rows - first);
        weigh_cells(*this, spectra + first * frames * size, some, gains + first * size / bins,
                    weighed);
        fft_rows(weighed, some * frames, size, size, nullptr, weighed, direction::inverse);
        overlap_add(parts(weighed), some * frames, size, taper.data(),
                    parts(joined + first * row()));
        std::copy_n(room + some * frames * size, hop, +room);
    }
    for (std::size_t n = 0; n < size; ++n) // the last frame wraps around
        parts(joined)[n] += parts(room)[n] * taper[size + n];
    std::copy_n(+joined, edge, joined + count);
    share_out(parts(joined + edge), shares, spans, 2 * count / spans, parts(iq));
}

} // namespace gr::cognitive::dsp
