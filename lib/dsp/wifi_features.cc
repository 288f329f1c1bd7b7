#include "wifi_features.h"

#include "wifi_preamble.h"

#include <algorithm>
#include <memory>
#include <vector>

namespace gr::cognitive::dsp {
namespace wifi {
namespace {

static_assert(row_preamble + 3 + packet_values == measurements);

// Cycles 0, 1-7 and 8-14 belong to lags 16, 64 and 256; 15-18 to Barker symbols; 19 to chips.
constexpr double periods[cycles] = {0,    0,   80,   -80, 40,   -40, 72, -72,      0, 272,
                                    -272, 288, -288, 320, -320, 20,  10, 20.0 / 3, 5, 20.0 / 11};

cfloat cycle_phase(int cycle, int sample)
{
    return periods[cycle] ? turn(-sample / periods[cycle]) : cfloat(1);
}

struct Tables {
    Preamble preamble;
    Fft64 fft;
    float hann[64], barker[20] = {};
    float ltf[3][32][2];       // what re + im, im and re are multiplied by, by tap and half
    cfloat within[cycles][20]; // by block of 16 samples; from cycle 15, by sample modulo 20

    Tables()
    {
        for (int n = 0; n < 64; n++)
            hann[n] = std::pow(std::sin(pi * (n + 0.5) / 64), 2) / std::sqrt(24.0);
        for (int n = 0; n < 220; n++)
            barker[n / 11] += "+-++-+++---"[n / 20] == '+' ? 1 : -1;
        float energy = 0;
        for (float tap : barker)
            energy += tap * tap;
        for (float& tap : barker)
            tap /= std::sqrt(energy);
        for (int n = 0; n < 64; n++) {
            const cfloat tap = preamble.matched[n / 32][n % 32];
            ltf[0][n % 32][n / 32] = tap.real();
            ltf[1][n % 32][n / 32] = -tap.real() - tap.imag();
            ltf[2][n % 32][n / 32] = tap.imag() - tap.real();
        }
        for (int cycle = 0; cycle < cycles; cycle++)
            for (int n = 0; n < 20; n++)
                within[cycle][n] = cycle_phase(cycle, cycle < 15 ? 16 * n : n) / float(token);
    }
};

// Measures windows of one length. Lane i of a vector belongs to token `first + i`.
template <class V>
class Meter
{
public:
    explicit Meter(int tokens) : d_tokens(tokens), d_means(tokens), d_between(2 * cycles * tokens)
    {
        for (int cycle = 0; cycle < cycles; cycle++)
            for (int t = 0; t < tokens; t++) {
                const cfloat phase = cycle_phase(cycle, t * token);
                d_between[cycle * tokens + t] = phase.real();
                d_between[(cycles + cycle) * tokens + t] = phase.imag();
            }
    }

    int tokens() const { return d_tokens; }

    // Runs backwards, since each token looks ahead into the next one.
    // The preambles' rows are complete only after `flush`. next: the window after this one.
    void run(const cfloat* iq, const cfloat* next, float* out)
    {
        d_iq = iq;
        d_out = out;
        d_found.clear();
        std::fill(out + row_preamble * d_tokens, out + measurements * d_tokens, 0.0f);
        std::fill(d_x, d_x + token, Complex<V>{});
        std::fill(d_bits, d_bits + token, Complex<V>{});
        for (auto& share : d_share)
            std::fill(share, share + 128, V{});
        for (d_first = d_tokens - lanes<V>; d_first >= 0; d_first -= lanes<V>) {
            d_soon = d_first ? iq + (d_first - lanes<V>)*token : next + (d_tokens - lanes<V>)*token;
            load_tokens();
            const V power = envelope();
            spectrum(power);
            lag_cycles(power);
            barker_cycles(power);
            match_ltf();
            find_ltf();
        }
        for (const int found : d_found)
            queue_packet(found);
    }

    // Here each lane is one candidate.
    void flush()
    {
        if (!d_queued)
            return;
        for (int n = 0; n < packet_samples; n += lanes<V> / 2) {
            V rows[lanes<V>];
            for (int lane = 0; lane < lanes<V>; lane++)
                rows[lane] = load<V>(reinterpret_cast<float*>(d_packets[lane % d_queued] + n));
            transpose(rows);
            for (int i = 0; i < lanes<V> / 2; i++)
                d_x[n + i] = {rows[2 * i], rows[2 * i + 1]};
        }
        V values[packet_values];
        d_tables.preamble.measure(d_x, values);
        for (int lane = 0; lane < d_queued; lane++)
            for (int i = 0; i < packet_values; i++)
                d_places[lane][i * d_tokens] = values[i][lane];
        d_queued = 0;
    }

private:
    void put(int row, const V& value) { store(d_out + row * d_tokens + d_first, value); }

    // d_x[n] becomes sample n of each token, without its token's mean, for n up to two tokens.
    void load_tokens()
    {
        Complex<V>* const raw = d_x + token;
        const float* floats = reinterpret_cast<const float*>(d_iq + d_first * token);
        Complex<V> mean{};
        for (int n = 0; n < token; n += lanes<V> / 2) {
            V rows[lanes<V>];
            for (int lane = 0; lane < lanes<V>; lane++)
                rows[lane] = load<V>(floats + 2 * (lane * token + n));
            transpose(rows);
            Complex<V> part{};
            for (int i = 0; i < lanes<V> / 2; i++) {
                raw[n + i] = {rows[2 * i], rows[2 * i + 1]};
                part += raw[n + i] - raw[0];
            }
            mean += part * (1.0f / token);
        }
        mean += raw[0];
        for (int lane = 0; lane < lanes<V>; lane++)
            d_means[d_first + lane] = {mean.re[lane], mean.im[lane]};
        for (int n = 0; n < token; n++) {
            const Complex<V> x = raw[n] - mean, next = d_x[n];
            d_x[n] = x;
            d_x[token + n] = {ahead(x.re, next.re), ahead(x.im, next.im)};
            d_instant[n] = x.norm();
            d_instant[token + n] = d_x[token + n].norm();
        }
    }

    static V mean(const V* values, int count)
    {
        V sums[4] = {};
        for (int n = 0; n < count; n += 4)
            for (int i = 0; i < 4; i++)
                sums[i] += values[n + i];
        return (sums[0] + sums[1] + sums[2] + sums[3]) * (1.0f / count);
    }

    V envelope()
    {
        const V power = mean(d_instant, token), scale = 1 / (power + tiny);
        V kurtosis{};
        for (int block = 0; block < 16; block++) {
            V squares[16];
            for (int n = 0; n < 16; n++) {
                const V relative = d_instant[16 * block + n] * scale;
                squares[n] = relative * relative;
            }
            kurtosis += mean(squares, 16) / 16;
            put(row_powers + block, mean(d_instant + 16 * block, 16));
        }
        put(row_kurtosis, kurtosis);
        real_cycles(d_instant, 19, 20, power);
        return power;
    }

    void spectrum(const V& power)
    {
        V bins[64] = {};
        for (int start = 0; start < token; start += 64)
            d_tables.fft.template run<V>(
                [&](int n) { return d_x[start + n] * d_tables.hann[n]; },
                [&](int k, const Complex<V>& value) { bins[k] += value.norm(); });
        const V scale = 0.25f / (power + tiny);
        for (int k = 0; k < 64; k++)
            put(row_spectrum + k, bins[k] * scale);
    }

    void put_cycles(const Complex<V>* sums, int count, int from, int to, const V& power)
    {
        const V scale = 1 / (power + tiny);
        for (int cycle = from; cycle < to; cycle++) {
            Complex<V> z{};
            for (int n = 0; n < count; n++)
                z.add_product(sums[n], d_tables.within[cycle][n]);
            const float* phase = &d_between[cycle * d_tokens + d_first];
            z = z * Complex<V>{load<V>(phase), load<V>(phase + cycles * d_tokens)} * scale;
            put(row_cycles + cycle, z.re);
            put(row_cycles + cycles + cycle, z.im);
        }
    }

    void lag_cycles(const V& power)
    {
        constexpr int lags[] = {16, 64, 256}, first_cycles[] = {0, 1, 8, 15};
        Complex<V> sums[3][16];
        for (int block = 0; block < 16; block++) {
            Complex<V> z[3] = {};
            for (int n = 16 * block; n < 16 * block + 16; n++)
                for (int i = 0; i < 3; i++) {
                    const Complex<V> a = d_x[n + lags[i]], b = d_x[n];
                    z[i] = {z[i].re + a.re * b.re + a.im * b.im,
                            z[i].im + a.im * b.re - a.re * b.im};
                }
            for (int i = 0; i < 3; i++)
                sums[i][block] = z[i];
        }
        for (int i = 0; i < 3; i++)
            put_cycles(sums[i], 16, first_cycles[i], first_cycles[i + 1],
                       (power + mean(d_instant + lags[i], token)) / 2);
    }

    void real_cycles(const V* values, int from, int to, const V& power)
    {
        Complex<V> sums[20] = {};
        for (int phase = 0; phase < 20; phase++)
            for (int n = phase; n < token; n += 20)
                sums[phase].re += values[n] - power;
        put_cycles(sums, 20, from, to, power);
    }

    void barker_cycles(const V& power)
    {
        for (int n = 0; n < token + 20; n += 4) {
            Complex<V> z[4] = {};
#pragma GCC unroll 20
            for (int k = 0; k < 20; k++)
                for (int i = 0; i < 4; i++)
                    z[i] += d_x[n + i + k] * d_tables.barker[k];
            for (int i = 0; i < 4; i++) {
                d_despread[n + i] = z[i];
                d_scratch[n + i] = z[i].norm();
            }
        }
        const V despread = mean(d_scratch, token);
        put(row_despread, despread / (power + tiny));
        real_cycles(d_scratch, 15, 19, despread);
        sync(despread);
    }

    void sync(const V& despread)
    {
        for (int n = 0; n < token; n++) {
            const V scale = 2 / (d_scratch[n + 20] + d_scratch[n] + 4 * despread + tiny);
            const Complex<V> bit = d_despread[n + 20] * d_despread[n].conj() * scale;
            if (n < 140)
                d_bits[token + n] = {ahead(bit.re, d_bits[n].re), ahead(bit.im, d_bits[n].im)};
            d_bits[n] = bit;
        }
        Complex<V> sum{};
        for (int n = 0; n < token; n++)
            sum += d_bits[n + 140] * d_bits[n + 60].conj() * d_bits[n];
        put(row_sync, sum.re / token);
        put(row_sync + 1, sum.im / token);
    }

    // d_share[half][n]: how much of the 32 samples from n fits that half of an L-LTF symbol.
    // Rows 2 and 3 hold the same with each quarter matched alone.
    void match_ltf()
    {
        V* const energy = d_scratch; // sums by doubling, since a running sum would keep its errors
        for (int n = 0; n < token + 28; n++)
            energy[n] = d_instant[n] + d_instant[n + 1] + d_instant[n + 2] + d_instant[n + 3];
        for (int n = 0; n < token + 16; n++)
            energy[n] = energy[n] + energy[n + 4] + energy[n + 8] + energy[n + 12];

        for (int n = 0; n < token + 32; n++)
            d_sum[n] = d_x[n].re + d_x[n].im;

        constexpr int step = 4; // as many sums as the registers hold
        for (int n = 0; n < token; n += step) {
            for (int at = 0; at < step * lanes<V>; at += 8) // this loop leaves the memory idle
                __builtin_prefetch(d_soon + n * lanes<V> + at, 0, 2);
            Complex<V> early[step][2], late[step][2];
            match_quarters<step>(n, 0, early);
            match_quarters<step>(n, 16, late);
            for (int i = 0; i < step; i++) {
                const V scale = 1 / (energy[n + i] + energy[n + i + 16] + tiny);
                for (int half = 0; half < 2; half++) {
                    const Complex<V>&a = early[i][half], &b = late[i][half];
                    put_share(half, n + i, (a + b).norm() * scale);
                    put_share(2 + half, n + i, (a.norm() + b.norm()) * scale);
                }
            }
        }
    }

    // With Gauss's three real products for each complex one.
    template <int step>
    void match_quarters(int n, int first_tap, Complex<V> (*out)[2]) const
    {
        V both[step][2] = {};
        convolve<step>(0, first_tap, [&](int k) { return d_sum[n + k]; }, both);
        V re[step][2], im[step][2];
        for (int i = 0; i < step; i++)
            for (int half = 0; half < 2; half++)
                re[i][half] = im[i][half] = both[i][half];
        convolve<step>(1, first_tap, [&](int k) { return d_x[n + k].im; }, re);
        convolve<step>(2, first_tap, [&](int k) { return d_x[n + k].re; }, im);
        for (int i = 0; i < step; i++)
            for (int half = 0; half < 2; half++)
                out[i][half] = {re[i][half], im[i][half]};
    }

    template <int step, class Input>
    void convolve(int part, int first_tap, Input input, V (*sums)[2]) const
    {
        const float (*taps)[2] = d_tables.ltf[part] + first_tap;
#pragma GCC unroll 16
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < step; i++)
                for (int half = 0; half < 2; half++)
                    sums[i][half] += input(first_tap + k + i) * taps[k][half];
    }

    void put_share(int row, int n, const V& share)
    {
        if (n < 128)
            d_share[row][token + n] = ahead(share, d_share[row][n]);
        d_share[row][n] = share;
    }

    V over_field(int row, int n) const
    {
        const V *first = d_share[row] + n, *second = d_share[row + 1] + n;
        return (second[0] + first[32] + second[64] + first[96] + second[128]) * 0.2f;
    }

    void find_ltf()
    {
        V best{}, position{}, total{};
        for (int n = 0; n < token; n++) {
            const V by_halves = over_field(0, n), by_quarters = over_field(2, n) * 2 - 0.08f;
            const V score = by_quarters > by_halves ? by_quarters : by_halves;
            position = score > best ? V{} + float(n) : position;
            best = score > best ? score : best;
            total += by_halves;
        }
        for (int lane = 0; lane < lanes<V>; lane++) {
            const float average = total[lane] / token;
            if (!(best[lane] > 3 * average + tiny))
                continue;
            float* out = d_out + row_preamble * d_tokens + d_first + lane;
            out[0] = best[lane];
            out[d_tokens] = position[lane];
            out[2 * d_tokens] = average / (best[lane] + tiny);
            d_found.push_back((d_first + lane) * token + int(position[lane]));
        }
    }

    // found: where its L-LTF starts in the window.
    void queue_packet(int found)
    {
        for (int n = 0; n < packet_samples;) {
            const int at = found - ltf_offset - 1 + n;
            const int run = std::min(token - (at & (token - 1)), packet_samples - n);
            cfloat* to = d_packets[d_queued] + n;
            if (at < 0 || at >= d_tokens * token)
                std::fill_n(to, run, cfloat());
            else
                std::transform(d_iq + at, d_iq + at + run, to,
                               [mean = d_means[at / token]](cfloat x) { return x - mean; });
            n += run;
        }
        d_places[d_queued++] = d_out + (row_preamble + 3) * d_tokens + found / token;
        if (d_queued == lanes<V>)
            flush();
    }

    alignas(64) Complex<V> d_x[packet_samples];
    Complex<V> d_despread[token + 20], d_bits[token + 140];
    V d_instant[2 * token], d_scratch[token + 32], d_sum[token + 32], d_share[4][token + 128];
    cfloat d_packets[lanes<V>][packet_samples];
    const Tables d_tables;
    const int d_tokens;
    int d_first = 0, d_queued = 0;
    const cfloat *d_iq = nullptr, *d_soon = nullptr;
    float* d_places[lanes<V>]; // where the values of each of d_packets go
    float* d_out = nullptr;
    std::vector<cfloat> d_means;
    std::vector<float> d_between; // each cycle's phase at each token: real rows, then imaginary
    std::vector<int> d_found;
};

template <class V>
void measure(const cfloat* iq, std::size_t windows, int tokens, float* out)
{
    thread_local std::unique_ptr<Meter<V>> meter;
    if (!meter || meter->tokens() != tokens)
        meter = std::make_unique<Meter<V>>(tokens);
    for (std::size_t w = 0; w < windows; w++)
        meter->run(iq + w * tokens * token, iq + std::min(w + 1, windows - 1) * tokens * token,
                   out + w * tokens * measurements);
    meter->flush();
}

} // namespace
} // namespace wifi

void measure_wifi(
    const std::complex<float>* iq, std::size_t windows, int tokens, float* out, int max_lanes)
{
    with_widest([&](auto* v) { wifi::measure<vector_of<decltype(v)>>(iq, windows, tokens, out); },
                max_lanes);
}

} // namespace gr::cognitive::dsp
