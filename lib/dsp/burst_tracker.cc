#include "burst_tracker.h"

#include <algorithm>
#include <cmath>

namespace gr::cognitive::dsp {
namespace {

constexpr std::size_t reach = 4; // slots on each side that deciding on a start looks at

// The samples of a burst whose tokens have seen its preamble. The first token is left out,
// since most of it may belong to the burst before.
constexpr int head_from = 128, head_to = 768;

constexpr int floor_slots = 64; // over which the idle power is averaged

constexpr float sure = 0.9f; // a slot this likely to be busy needs no help

} // namespace

BurstTracker::BurstTracker(const BurstRule& rule) : d_rule(rule), d_unnamed(rule.classes)
{
    if (rule.unknown >= 0)
        d_unnamed[rule.unknown] = 1;
}

void BurstTracker::restart(std::int64_t offset)
{
    d_slots.clear();
    d_classes.clear();
    d_next = 0;
    d_offset = offset;
    d_first_window = true;
    d_open = false;
    d_floor = d_floor_slots = 0;
    d_marked = -1;
}

void BurstTracker::push(const float* output, const double* energies, int valid, Bursts& out)
{
    const BurstRule& rule = d_rule;
    const int tokens = rule.window / rule.token, slots = rule.token / rule.slot;
    output += rule.first_row * tokens;
    const float* preamble = output + rule.classes * tokens;
    const float *busy = preamble + tokens, *start = busy + slots * tokens;

    // A window's ends are left to its neighbours, where it has any.
    const bool last = valid >= 0;
    int from = d_first_window ? 0 : rule.context;
    const int to = last ? valid : rule.window - rule.context;
    d_first_window = false;
    if (!last && is_quiet(busy, slots * tokens)) {
        // Only the floor and the last token can matter to a burst after this window.
        const bool follows_floor = rule.unknown >= 0;
        for (; d_next < d_slots.size(); d_next++) {
            d_offset += d_slots[d_next].samples;
            if (follows_floor)
                note_idle(d_slots[d_next].energy, d_slots[d_next].samples);
        }
        for (int s = from / rule.slot; follows_floor && s < (to - rule.token) / rule.slot; s++)
            note_idle(energies[s], rule.slot);
        d_offset += to - rule.token - from;
        from = to - rule.token;
        d_slots.clear();
        d_next = 0;
    }
    for (int t = from / rule.token; t * rule.token < to; t++) {
        const std::size_t row = d_classes.size();
        d_classes.resize(row + rule.classes);
        for (int c = 0; c < rule.classes; c++)
            d_classes[row + c] = output[c * tokens + t];
        for (int s = 0, at = t * rule.token; s < slots && at < to; s++, at += rule.slot) {
            const int samples = std::min(rule.slot, to - at), cell = s * tokens + t;
            const double slot_energy = energies[t * slots + s];
            d_slots.push_back({busy[cell], start[cell], preamble[t], samples, row, slot_energy});
        }
    }

    for (; d_next + (last ? 0 : reach) < d_slots.size(); d_next++) {
        decide(d_next, out);
        d_offset += d_slots[d_next].samples;
    }
    if (last) {
        close(false, out);
        return restart(d_offset);
    }
    const std::size_t spent = d_next - std::min(d_next, reach);
    d_slots.erase(d_slots.begin(), d_slots.begin() + spent);
    const std::size_t spent_classes = d_slots.front().classes;
    d_classes.erase(d_classes.begin(), d_classes.begin() + spent_classes);
    for (Slot& slot : d_slots)
        slot.classes -= spent_classes;
    d_next -= spent;
}

bool BurstTracker::is_quiet(const float* busy, int count) const
{
    int over = 0;
    for (int n = 0; n < count; n++)
        over += busy[n] > d_rule.busy;
    for (const Slot& slot : d_slots)
        over += slot.busy > d_rule.busy;
    return !over && !d_open;
}

void BurstTracker::note_idle(double energy, int samples)
{
    if (!(energy > 0))
        return;
    const double share = d_floor_slots < floor_slots ? 1.0 / ++d_floor_slots : 1.0 / floor_slots;
    d_floor = d_floor * (1 - share) + energy * share / samples;
}

bool BurstTracker::starts_at(std::size_t index) const
{
    const float peak = d_slots[index].start;
    if (5 * peak <= d_rule.start)
        return false;
    float sum = 0;
    const std::size_t end = std::min(index + reach + 1, d_slots.size());
    for (std::size_t i = index - std::min(index, reach); i < end; i++) {
        if (i < index ? d_slots[i].start >= peak : d_slots[i].start > peak)
            return false;
        if (i + 2 >= index && i <= index + 2)
            sum += d_slots[i].start;
    }
    return sum > d_rule.start;
}

// To the model, a window full of a noise jammer looks like the noise floor. So an unnamed burst
// that rose 10 dB above the floor lasts for as long as its power does.
bool BurstTracker::holds(const Slot& slot) const
{
    if (!d_open || d_rule.unknown < 0 || !(d_floor > 0) ||
        2 * d_burst.body[d_rule.unknown] < d_burst.busy_slots)
        return false;
    const double power = d_burst.energy / d_burst.samples;
    return power > 10 * d_floor && slot.energy / slot.samples > power / 3;
}

void BurstTracker::decide(std::size_t index, Bursts& out)
{
    Slot& slot = d_slots[index];
    const float* classes = &d_classes[slot.classes];
    if (starts_at(index)) {
        close(false, out);
        d_marked = d_offset;
    }
    if (slot.busy < sure && holds(slot)) {
        slot.busy = 1;
        classes = d_unnamed.data();
    }
    if (!(slot.busy > d_rule.busy)) {
        if (!d_open)
            return note_idle(slot.energy, slot.samples);
        d_idle += 1 - slot.busy / d_rule.busy;
        d_idle_energy += slot.energy;
        if (!(d_idle < d_rule.gap))
            close(false, out);
        return;
    }
    if (!d_open) {
        open(false);
    } else if (d_offset + slot.samples - d_burst.first > d_rule.longest) {
        close(true, out);
        open(true);
    }

    Tally& burst = d_burst;
    const std::int64_t age = d_offset - burst.first;
    const bool in_head = age >= head_from && age < head_to && !burst.follows;
    for (int c = 0; c < d_rule.classes; c++)
        burst.body[c] += classes[c];
    if (in_head) {
        for (int c = 0; c < d_rule.classes; c++)
            burst.head[c] += classes[c] * slot.preamble;
        burst.head_slots++;
        burst.preamble += slot.preamble;
    }
    burst.samples = age + slot.samples;
    burst.energy += d_idle_energy + slot.energy;
    burst.busy += slot.busy;
    burst.busy_slots++;
    d_idle = d_idle_energy = 0;
}

void BurstTracker::open(bool follows)
{
    Tally& burst = d_burst;
    burst.first = d_offset;
    burst.follows = follows;
    burst.busy_slots = burst.head_slots = 0;
    burst.energy = burst.busy = burst.preamble = d_idle_energy = 0;
    burst.head.assign(d_rule.classes, 0);
    burst.body.assign(d_rule.classes, 0);
    d_open = true;
}

// Noise sometimes fools the model for a whole window. Such a burst has no start, and the same
// power as the idle air before it.
bool BurstTracker::is_doubtful(const Tally& burst) const
{
    const bool marked = d_marked >= 0 && burst.first - d_marked <= head_from;
    const bool level = std::abs(burst.energy / burst.samples - d_floor) < 0.1 * d_floor;
    const bool judged = *std::max_element(burst.body.begin(), burst.body.end()) > 0;
    return (level && !marked) || !judged || burst.samples < d_rule.shortest ||
           burst.busy < d_rule.mean_busy * burst.busy_slots;
}

void BurstTracker::close(bool continues, Bursts& out)
{
    if (!d_open)
        return;
    d_open = false;
    const Tally& burst = d_burst;
    if (!burst.follows && !continues && is_doubtful(burst))
        return;
    out.start.push_back(burst.first);
    out.decided.push_back(d_offset);
    out.count.push_back(burst.samples);
    out.power.push_back(burst.energy / burst.samples);
    out.continues.push_back(continues);
    out.preamble.push_back(burst.preamble / std::max(burst.head_slots, 1));
    for (int c = 0; c < d_rule.classes; c++) {
        out.head.push_back(burst.head[c] / std::max(burst.preamble, 1e-30));
        out.body.push_back(burst.body[c] / burst.busy_slots);
    }
}

} // namespace gr::cognitive::dsp
