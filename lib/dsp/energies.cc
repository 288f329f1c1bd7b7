#include "energies.h"

#include "lanes.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace gr::cognitive::dsp {
namespace {

constexpr int noise_slot = 32, dc_samples = 256;

// In slots. The shortest packet lasts about 16, so a shorter span must stand out by more.
constexpr int spans[] = {2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256};
constexpr int shortest_packet = 16;
constexpr float brief_allowance = 1.2f, fall_allowance = 0.5f;

// The lowest and the highest of sums[n + span] - sums[n].
template <class V>
std::pair<float, float> extremes(const std::vector<float>& sums, int span)
{
    const int last = int(sums.size()) - span - lanes<V>;
    V low{}, high{};
    for (int n = 0; n < last + lanes<V>; n += lanes<V>) {
        const float* const at = &sums[std::min(n, last)];
        const V sum = load<V>(at + span) - load<V>(at);
        low = sum < low ? sum : low;
        high = sum > high ? sum : high;
    }
    std::pair<float, float> found;
    for (int lane = 0; lane < lanes<V>; lane++)
        found = {std::min(found.first, low[lane]), std::max(found.second, high[lane])};
    return found;
}

// Of as many slots as there are lanes, so that one transposition adds up all their lanes.
template <class V, class Dc>
V energies_of(const sample* iq, int slot, Dc dc)
{
    V sums[lanes<V>] = {}, total{};
    for (int lane = 0; lane < lanes<V>; lane++)
        for (int n = 0; n < 2 * slot; n += lanes<V>) {
            const V x = load<V>(reinterpret_cast<const float*>(iq + lane * slot) + n) - dc(lane);
            sums[lane] += x * x;
        }
    transpose(sums);
    for (const V& sum : sums)
        total += sum;
    return total;
}

// I and Q by turns.
template <class V>
V mean_of(const sample* iq)
{
    V sums[4] = {}, mean;
    for (int n = 0; n < 2 * dc_samples; n += 4 * lanes<V>)
        for (int i = 0; i < 4; i++)
            sums[i] += load<V>(reinterpret_cast<const float*>(iq) + n + i * lanes<V>);
    const V sum = sums[0] + sums[1] + sums[2] + sums[3];
    float parts[2] = {};
    for (int lane = 0; lane < lanes<V>; lane++)
        parts[lane % 2] += sum[lane];
    for (int lane = 0; lane < lanes<V>; lane++)
        mean[lane] = parts[lane % 2];
    return mean * (1.0f / dc_samples);
}

template <class V>
std::vector<float> energies_without_dc(const sample* iq, int samples)
{
    std::vector<float> energies(samples / noise_slot);
    for (int at = 0; at < samples; at += 16 * noise_slot) {
        static_assert(16 * noise_slot == 2 * dc_samples);
        const V means[] = {mean_of<V>(iq + at), mean_of<V>(iq + at + dc_samples)};
        for (int s = 0; s < 16; s += lanes<V>)
            store(&energies[at / noise_slot + s],
                  energies_of<V>(iq + at + s * noise_slot, noise_slot,
                                 [&](int lane) { return means[(s + lane) / 8]; }));
    }
    return energies;
}

template <class V>
Steadiness steadiness_of(const std::vector<float>& energies)
{
    const int slots = energies.size();
    float mean = energies[0], steps = 0;
    for (int n = 1; n < slots; n++) {
        mean += energies[n];
        steps += (energies[n] - energies[n - 1]) * (energies[n] - energies[n - 1]);
    }
    mean /= slots;
    // From steps, which a long weak signal does not swell. White noise gives 1 / noise_slot.
    const float variance = steps / (2 * slots) / (mean * mean);
    if (!(variance * noise_slot > 0.5f && variance * noise_slot < 3))
        return {mean / noise_slot, mean > 0 ? HUGE_VALF : 0};

    std::vector<float> sums(slots + 1);
    float sum = 0, most = 0;
    for (int n = 0; n < slots; n++)
        sums[n + 1] = sum += energies[n] * (1 / mean) - 1;
    for (const int span : spans) {
        if (2 * span > slots)
            break;
        // The cube root of a mean of energies is nearly Gaussian (Wilson and Hilferty).
        const float ninth = variance * (1.0f / span - 1.0f / slots) / 9;
        const auto deviations = [&](float excess) {
            return (std::cbrt(1 + excess / span) - 1 + ninth) / std::sqrt(ninth);
        };
        const auto [low, high] = extremes<V>(sums, span);
        most = std::max(most, deviations(high) - brief_allowance * (span < shortest_packet));
        if (8 * span >= slots) // the pause in a weak signal that nearly fills the window
            most = std::max(most, -deviations(low) - fall_allowance);
    }
    return {mean / noise_slot, most};
}

} // namespace

void slot_energies(const std::complex<float>* iq, int slots, int slot, double scale, double* out)
{
    with_widest(
        [&](auto* v) {
            using V = vector_of<decltype(v)>;
            int s = 0;
            for (; 2 * slot % lanes<V> == 0 && s + lanes<V> <= slots; s += lanes<V>) {
                const V sums = energies_of<V>(iq + s * slot, slot, [](int) { return V{}; });
                for (int lane = 0; lane < lanes<V>; lane++)
                    out[s + lane] = sums[lane] * scale;
            }
            for (; s < slots; s++) {
                out[s] = 0;
                for (int n = s * slot; n < (s + 1) * slot; n++)
                    out[s] += std::norm(iq[n]) * scale;
            }
        },
        16);
}

Steadiness steadiness(const std::complex<float>* iq, int samples)
{
    Steadiness found;
    with_widest(
        [&](auto* v) {
            using V = vector_of<decltype(v)>;
            found = steadiness_of<V>(energies_without_dc<V>(iq, samples));
        },
        16);
    return found;
}

} // namespace gr::cognitive::dsp
