#include "fft.h"

#include "dsp/lanes.h"

#include <algorithm>

namespace gr::cognitive::dsp {
namespace {

constexpr std::size_t primes[] = {2, 3, 5, 7, 11};

// roots[n * stride] is exp(-2 pi j n / radix).
template <int radix, class V>
void butterfly(Complex<V>* z, const sample* roots, std::size_t stride)
{
    if constexpr (radix == 8) {
        eight(z);
    } else if constexpr (radix == 4) {
        const auto a = z[0] + z[2], b = z[0] - z[2], c = z[1] + z[3], d = minus_j(z[1] - z[3]);
        z[0] = a + c, z[1] = b + d, z[2] = a - c, z[3] = b - d;
    } else if constexpr (radix == 2) {
        const auto odd = z[0] - z[1];
        z[0] += z[1];
        z[1] = odd;
    } else {
        constexpr int half = radix / 2;
        Complex<V> sums[half], differences[half];
        const auto first = z[0];
#pragma GCC unroll 5
        for (int n = 1; n <= half; ++n) {
            z[0] += sums[n - 1] = z[n] + z[radix - n];
            differences[n - 1] = minus_j(z[radix - n] - z[n]);
        }
#pragma GCC unroll 5
        for (int k = 1; k <= half; ++k) {
            Complex<V> even = first, odd{};
#pragma GCC unroll 5
            for (int n = 1; n <= half; ++n) {
                even += sums[n - 1] * roots[n * k % radix * stride].real();
                odd += differences[n - 1] * roots[n * k % radix * stride].imag();
            }
            z[k] = even + odd;
            z[radix - k] = even - odd;
        }
    }
}

// Stockham's transform, of every lane at once.
template <class V>
class lane_fft
{
public:
    explicit lane_fft(std::size_t size)
        : d_size(size), d_roots(size), d_room((2 * size + gap) * lanes<V>)
    {
        values = reinterpret_cast<Complex<V>*>(parts(d_room));
        d_spare = values + size + gap;
        shift(samples(size, 1).data(), size, 1, -1.0 / size, d_roots);
    }

    Complex<V>* values; //!< before and after `run`, which moves them

    void run()
    {
        d_done = 1;
        passes<8>(), passes<4>(), passes<2>(), passes<3>(), passes<5>(), passes<7>(), passes<11>();
    }

private:
    static constexpr std::size_t gap = 5; // keeps the two buffers in different sets of the cache

    template <int radix>
    void passes()
    {
        const std::size_t apart = d_size / radix;
        const sample* const roots = d_roots;
        for (; d_size / d_done % radix == 0; d_done *= radix, std::swap(values, d_spare)) {
            const std::size_t done = d_done;
            const Complex<V>* __restrict const from = values;
            Complex<V>* __restrict const to = d_spare;
            for (std::size_t group = 0; group < apart; group += done)
                for (std::size_t n = 0; n < done; ++n) {
                    Complex<V> z[radix];
#pragma GCC unroll 11
                    for (int k = 0; k < radix; ++k)
                        z[k] = from[group + n + k * apart];
                    butterfly<radix>(z, roots, apart);
#pragma GCC unroll 11
                    for (int k = 0; k < radix; ++k)
                        to[radix * group + n + k * done] =
                            k && group ? z[k] * roots[k * group] : z[k];
                }
        }
    }

    std::size_t d_size, d_done = 1;
    scratch d_roots, d_room;
    Complex<V>* d_spare;
};

// The inverse is the forward transform with I and Q swapped before and after.
template <class V>
Complex<V> facing(direction way, const V& re, const V& im)
{
    return way == direction::forward ? Complex<V>{re, im} : Complex<V>{im, re};
}

template <class V>
void transform_rows(const sample* iq,
                    std::size_t rows,
                    std::size_t hop,
                    std::size_t size,
                    const float* taper,
                    sample* out,
                    direction way)
{
    constexpr std::size_t count = lanes<V>;
    lane_fft<V> transform(size);
    V square[count];
    for (std::size_t first = 0; first < rows; first += count) {
        const auto row = [&](std::size_t lane) { return std::min(first + lane, rows - 1); };
        for (std::size_t at = 0; at < size; at += count / 2) {
#pragma GCC unroll 16
            for (std::size_t lane = 0; lane < count; ++lane)
                square[lane] = load<V>(parts(iq + row(lane) * hop + at));
            transpose(square);
#pragma GCC unroll 8
            for (std::size_t n = 0; n < count / 2; ++n)
                transform.values[at + n] =
                    facing(way, square[2 * n], square[2 * n + 1]) * (taper ? taper[at + n] : 1.f);
        }
        transform.run();
        for (std::size_t at = 0; at < size; at += count / 2) {
#pragma GCC unroll 8
            for (std::size_t n = 0; n < count / 2; ++n) {
                const auto z =
                    facing(way, transform.values[at + n].re, transform.values[at + n].im);
                square[2 * n] = z.re;
                square[2 * n + 1] = z.im;
            }
            transpose(square);
#pragma GCC unroll 16
            for (std::size_t lane = 0; lane < count; ++lane)
                store(parts(out + row(lane) * size + at), square[lane]);
        }
    }
}

// Transforms the columns of iq (size, columns). take(column, values) gets those from that column
// on.
template <class V, class Take>
void transform_columns(
    const sample* iq, std::size_t size, std::size_t columns, direction way, Take take)
{
    lane_fft<V> transform(size);
    for (std::size_t next = 0; next < columns; next += lanes<V>) {
        const std::size_t column = std::min(next, columns - lanes<V>);
        for (std::size_t n = 0; n < size; ++n) {
            const auto z = load_samples<V>(iq + n * columns + column);
            transform.values[n] = facing(way, z.re, z.im);
        }
        transform.run();
        take(column, transform.values);
    }
}

template <class V>
void store_samples(const Complex<V>& z, sample* to)
{
    constexpr auto all = std::make_integer_sequence<int, lanes<V>>();
    store(parts(to), shuffle<0, true>(z.re, z.im, all));
    store(parts(to) + lanes<V>, shuffle<lanes<V> / 2, true>(z.re, z.im, all));
}

// As a table of `tall` rows: its columns are transformed, turned, transposed and transformed again.
template <class V>
void transform_one(sample* iq, std::size_t size, direction way)
{
    constexpr std::size_t count = lanes<V>;
    auto tall = std::size_t(std::sqrt(size));
    while (size % tall)
        --tall;
    const std::size_t wide = size / tall;
    if (tall < count) {
        lane_fft<V> transform(size);
        for (std::size_t n = 0; n < size; ++n)
            transform.values[n] = facing(way, V{} + iq[n].real(), V{} + iq[n].imag());
        transform.run();
        for (std::size_t n = 0; n < size; ++n) {
            const auto z = facing(way, transform.values[n].re[0], transform.values[n].im[0]);
            iq[n] = {z.re, z.im};
        }
        return;
    }
    const scratch middle(size), turns(count * tall);
    const samples ones(tall, 1);
    for (std::size_t lane = 0; lane < count; ++lane)
        shift(ones.data(), tall, 1, -double(lane) / size, turns + lane * tall);
    transform_columns<V>(iq, tall, wide, way, [&](std::size_t column, Complex<V>* values) {
        const auto step = exact_turn(-double(column) / size);
        std::complex<double> shared = 1;
        for (std::size_t k = 0; k < tall; ++k, shared = times(shared, step))
            values[k] = values[k] * sample(shared);
        for (std::size_t next = 0; next < tall; next += count) {
            const std::size_t k = std::min(next, tall - count);
            V re[count], im[count];
#pragma GCC unroll 16
            for (std::size_t n = 0; n < count; ++n) {
                re[n] = values[k + n].re;
                im[n] = values[k + n].im;
            }
            transpose(re);
            transpose(im);
            for (std::size_t lane = 0; lane < count; ++lane) {
                const auto own = load_samples<V>(turns + lane * tall + k);
                store_samples(Complex<V>{re[lane], im[lane]} * own,
                              middle + (column + lane) * tall + k);
            }
        }
    });
    transform_columns<V>(
        middle, wide, tall, direction::forward, [&](std::size_t column, Complex<V>* values) {
            for (std::size_t k = 0; k < wide; ++k)
                store_samples(facing(way, values[k].re, values[k].im), iq + k * tall + column);
        });
}

} // namespace

std::size_t fast_size(std::size_t count)
{
    for (std::size_t size = std::max<std::size_t>(count, 1);; ++size) {
        std::size_t rest = size;
        for (const std::size_t prime : primes)
            while (rest % prime == 0)
                rest /= prime;
        if (rest == 1)
            return size;
    }
}

void fft(sample* iq, std::size_t size, direction way, int max_lanes)
{
    with_widest([&](auto* v) { transform_one<vector_of<decltype(v)>>(iq, size, way); }, max_lanes);
}

void fft_rows(const sample* iq,
              std::size_t rows,
              std::size_t hop,
              std::size_t size,
              const float* taper,
              sample* out,
              direction way,
              int max_lanes)
{
    with_widest(
        [&](auto* v) {
            transform_rows<vector_of<decltype(v)>>(iq, rows, hop, size, taper, out, way);
        },
        max_lanes);
}

} // namespace gr::cognitive::dsp
