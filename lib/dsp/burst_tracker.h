// Joins a model's per-slot outputs into bursts, across windows.
#pragma once

#include <cstdint>
#include <vector>

namespace gr::cognitive::dsp {

// Lengths are in samples at the model's rate.
struct BurstRule {
    int window, context, token, slot;
    int first_row;   // of this track in the model's output
    int classes;     // rows that are averaged over each burst
    int unknown;     // the class of signals that have no name, or -1 not to follow them by power
    float busy;      // a slot is busy above this probability
    float start;     // a burst starts where five slots' start probabilities sum above this
    float gap;       // this many surely idle slots end a burst; doubtful ones count less
    float mean_busy; // a burst whose busy slots average less is dropped
    int shortest;    // shorter bursts are dropped
    int longest;     // longer ones are reported in pieces
};

struct Bursts {
    std::vector<std::int64_t> start, count;
    std::vector<std::int64_t> decided; // the offset at which each was known to have ended
    std::vector<double> power;         // mean |x|^2 at the source's scale
    std::vector<std::uint8_t> continues;
    std::vector<float> preamble;   // the probability that the burst's preamble was seen
    std::vector<float> head, body; // (bursts, classes): mean probabilities of preamble and whole
};

class BurstTracker
{
public:
    explicit BurstTracker(const BurstRule& rule);

    const BurstRule& rule() const { return d_rule; }

    // Starts a stretch of unbroken samples, whose first window begins at `offset`.
    void restart(std::int64_t offset);

    // Takes the next window. output: (rows, tokens), of which this track has classes + 1 + 2 *
    // slots in a token. energies: of each slot, at the source's scale. valid: the window's real
    // samples if it is the stretch's last, else negative. Finished bursts are appended to `out`.
    void push(const float* output, const double* energies, int valid, Bursts& out);

private:
    struct Slot {
        float busy, start, preamble;
        int samples;
        std::size_t classes; // where its token's begin in d_classes
        double energy;
    };

    struct Tally {
        std::int64_t first = 0, samples = 0;
        int busy_slots = 0, head_slots = 0;
        double energy = 0, busy = 0, preamble = 0;
        std::vector<double> head, body;
        bool follows = false; // a later piece of a long signal
    };

    void decide(std::size_t index, Bursts& out);
    bool is_quiet(const float* busy, int count) const;
    void note_idle(double energy, int samples);
    bool starts_at(std::size_t index) const;
    bool holds(const Slot& slot) const;
    bool is_doubtful(const Tally& burst) const;
    void open(bool follows);
    void close(bool continues, Bursts& out);

    const BurstRule d_rule;
    std::vector<float> d_unnamed; // the classes of a slot that is surely `unknown`
    std::vector<Slot> d_slots;    // a few decided slots, then those that await what follows them
    std::vector<float> d_classes; // (tokens, classes)
    std::size_t d_next = 0;       // the first undecided slot
    std::int64_t d_offset = 0;    // of that slot
    bool d_first_window = true, d_open = false;
    Tally d_burst;
    double d_floor = 0; // the mean power of recent idle slots, or 0 before the first
    int d_floor_slots = 0;
    std::int64_t d_marked = -1;           // the offset of the latest start
    double d_idle = 0, d_idle_energy = 0; // since the open burst's last busy slot
};

} // namespace gr::cognitive::dsp
