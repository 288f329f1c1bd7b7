#include "wifi_features.h"

#include "simd.h"

#include <volk/volk.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace gr::cognitive::dsp {
namespace {

using namespace wifi;

constexpr int slots = 8, slot = token / slots;
constexpr int pools[] = {1, 5, 17}, widest_pool = 17;
constexpr float silence = 1e-9f;

// Arrays are (rows, tokens). Each `write` or `logs` adds rows to the output.
class Describer
{
public:
    Describer(const float* in, int tokens, float* out) : d_in(in), d_tokens(tokens), d_out(out) {}

    void run()
    {
        levels();
        logs(1, 1, [&](int, int t) { return at(row_kurtosis, t) + 0.5f; });
        logs(1, 0.5f, [&](int, int t) { return at(row_despread, t) + 1e-4f; });
        logs(64, 0.5f, [&](int r, int t) { return at(row_spectrum + r, t) + 1e-4f; });
        pooled_cycles();
        write(2, [&](int r, int t) { return at(row_sync + r, t) * 30; });
        starts();
        write(1, [&](int, int t) { return at(row_preamble, t) * 3; });
        write(measurements - row_preamble - 2,
              [&](int r, int t) { return within(at(row_preamble + 2 + r, t) * 3, -6, 6); });
    }

private:
    static float within(float x, float low, float high) { return std::min(std::max(x, low), high); }

    float at(int row, int t) const { return d_in[row * d_tokens + t]; }

    template <class Value>
    float* write(int rows, Value value)
    {
        float* const first = d_out;
        for (int r = 0; r < rows; r++, d_out += d_tokens)
            for (int t = 0; t < d_tokens; t++)
                d_out[t] = value(r, t);
        return first;
    }

    template <class Value>
    float* logs(int rows, float scale, Value value)
    {
        float* const first = write(rows, value);
        volk_32f_log2_32f(first, first, rows * d_tokens);
        for (int n = 0; n < rows * d_tokens; n++)
            first[n] *= scale * 0.69314718f;
        return first;
    }

    void levels()
    {
        std::vector<float> power(d_tokens);
        for (int r = 0; r < 2 * slots; r++)
            for (int t = 0; t < d_tokens; t++)
                power[t] += at(row_powers + r, t) * (0.5f / slots);
        float floor = HUGE_VALF;
        for (int t = 0; t < d_tokens; t++) {
            const bool present = t > 0 && t + 1 < d_tokens &&
                                 std::min({power[t - 1], power[t], power[t + 1]}) > tiny;
            floor = std::min(floor, power[t] + (present ? 0 : 1e3f) + silence);
        }

        float* const shape = logs(2 * slots, 0.7f, [&](int r, int t) {
            return (at(row_powers + r, t) + silence) / (power[t] + silence);
        });
        for (int n = 0; n < 2 * slots * d_tokens; n++)
            shape[n] = std::max(shape[n], -6 * 0.7f);
        logs(1, 0.2f, [&](int, int t) { return power[t] + silence; });
        float* const rise = logs(1, 0.2f, [&](int, int t) { return (power[t] + silence) / floor; });
        for (int t = 0; t < d_tokens; t++)
            rise[t] = within(rise[t], -1 * 0.2f, 12 * 0.2f);

        const auto above = [floor](float x) { return (x - floor) / (x + floor) * 2; };
        write(slots, [&](int r, int t) {
            return above((at(row_powers + 2 * r, t) + at(row_powers + 2 * r + 1, t)) / 2);
        });
        write(1, [&](int, int t) { return above(power[t]); });
    }

    void pooled_cycles()
    {
        constexpr int margin = widest_pool / 2;
        const int stride = d_tokens + margin, size = 2 * cycles * stride;
        std::vector<float> padded(size + 2 * margin), sums(size);
        for (int r = 0; r < 2 * cycles; r++)
            std::copy_n(d_in + (row_cycles + r) * d_tokens, d_tokens, &padded[margin + r * stride]);
        std::copy_n(&padded[margin], size, sums.begin());
        int reach = 0;
        for (const int width : pools) {
            while (reach < width / 2) {
                reach++;
                for (int n = 0; n < size; n++)
                    sums[n] += padded[margin + n - reach] + padded[margin + n + reach];
            }
            logs(cycles, 0.5f, [&, gain = float(token) / width](int r, int t) {
                const float re = sums[r * stride + t], im = sums[(cycles + r) * stride + t];
                return (re * re + im * im) * gain + 1;
            });
        }
    }

    void starts()
    {
        float* const first = write(slots, [](int, int) { return 0.0f; });
        for (int t = 0; t < d_tokens; t++) {
            const int start = t * token + int(at(row_preamble + 1, t)) - ltf_offset;
            if (const float score = at(row_preamble, t); score > 0 && start >= 0)
                first[start % token / slot * d_tokens + start / token] = std::sqrt(score) * 4;
        }
    }

    const float* const d_in;
    const int d_tokens;
    float* d_out;
};

} // namespace

void describe_wifi(const float* in, std::size_t windows, int tokens, float* out)
{
    with_widest(
        [&](auto*) {
            for (std::size_t w = 0; w < windows; w++)
                Describer(in + w * tokens * measurements, tokens, out + w * tokens * features)
                    .run();
        },
        16);
}

} // namespace gr::cognitive::dsp
