// A signal as the symbol networks see it. core/symbols.py describes the results.
#pragma once

#include "carriers.h"
#include "clock.h"
#include "interpolator.h"

namespace gr::cognitive::dsp {

//! Cuts a signal into overlapping segments, each at unit level and with its own carrier taken out.
class symbol_reader
{
public:
    static constexpr std::size_t token = 4, segment_samples = token * segment;
    static constexpr std::size_t carrier_fact = 6,
                                 facts = carrier_fact + 2 * carrier_powers + grids;

    //! Throws std::invalid_argument unless the clock is finite, and runs forwards no faster than
    //! the samples.
    symbol_reader(std::size_t count, const band& where, symbol_clock clock);

    std::size_t count() const { return d_count; }
    std::size_t segments() const { return d_starts.size(); }

    //! Finds the carriers, and so comes first. tokens: (segments, segment_samples).
    void
    read(const sample* iq, const filter_bank& low_pass, const filter_bank& matched, sample* tokens);

    //! Of each segment: its facts, its level, and its own samples from and to.
    void describe(double noise, float* all_facts, float* levels, std::int64_t* spans) const;

    //! The tokens of other samples.
    void view(const sample* iq, const filter_bank& low_pass, sample* tokens) const;

    //! The samples that tokens stand for.
    void restore(const sample* tokens, const filter_bank& low_pass, sample* iq) const;

private:
    samples resampled(const sample* iq, const filter_bank& low_pass) const;
    void cut(const samples& steady, sample* tokens) const;

    std::size_t d_count, d_symbols;
    band d_band;
    symbol_clock d_clock;                       // its counts start from the first symbol
    std::vector<std::size_t> d_starts, d_edges; // of the segments, and between their own symbols
    std::vector<carrier> d_carriers;
};

} // namespace gr::cognitive::dsp
