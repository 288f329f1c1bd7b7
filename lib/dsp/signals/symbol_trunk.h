// SymbolTrunk of nets/symbols.py, for one segment at a time.
#pragma once

#include "convolution.h"
#include "symbols.h"

#include <tuple>

namespace gr::cognitive::dsp {

constexpr std::size_t token_values = 2 * symbol_reader::token, summary_size = 64, gates = 32;

//! What a segment's tokens become.
struct trunk_state {
    channel tokens[token_values], state[rounded_channels::most], gated[gates];
    channel real; //!< 1, or 0 for padding
    float share;  //!< of each real token in a mean
    float peak;   //!< of the state
    rounded_channels rounded;
    std::array<float, summary_size> summary;
};

template <std::size_t width, std::size_t... steps>
class symbol_trunk
{
public:
    explicit symbol_trunk(parameters& from)
        : d_embed(from), d_learn(from), d_blocks{block<steps>(from)...}
    {
    }

    //! Unless `with_state`, only the summary is brought to its end.
    template <class V>
    void run(const float* tokens, const float* facts, bool with_state, trunk_state& now) const
    {
        for (std::size_t t = 0; t < segment; ++t)
            for (std::size_t v = 0; v < token_values; ++v)
                now.tokens[v][t] = tokens[t * token_values + v];
        float count = 0;
        for (std::size_t t = 0; t < segment; ++t)
            count += now.real[t] = now.tokens[0][t] != 0;
        now.share = 1 / std::max(count, 1.f);

        peak_meter<V> meter;
        for (std::size_t at = 0; at < segment * token_values; at += lanes<V>)
            meter.see(load<V>(tokens + at));
        now.rounded.set<V>(now.tokens, token_values, meter.peak());
        now.peak = d_embed.template write<V>(now.rounded, now.state);
        now.summary = d_learn(facts);
        std::size_t left = sizeof...(steps);
        (std::get<block<steps>>(d_blocks).template run<V>(--left || with_state, now), ...);
    }

private:
    template <std::size_t step>
    struct block {
        explicit block(parameters& from)
            : mix(from), steer(from), out(from), widen(from), narrow(from)
        {
        }

        template <class V>
        void run(bool with_state, trunk_state& now) const
        {
            const auto bias = steer(now.summary.data());
            V sums[gates] = {};
            peak_meter<V> meter;
            now.rounded.set<V>(now.state, width, now.peak);
            mix.template run<V>(now.rounded, [&](auto group, auto token, const V* mixed) {
#pragma GCC unroll 2
                for (int k = 0; k < 2; ++k) {
                    const std::size_t c = group + k * gates / 2;
                    const V gate = clamped(mixed[2 + k] + bias[gates + c], 0, 3);
                    const V gated = (mixed[k] + bias[c]) * gate;
                    store(&now.gated[c][token], gated);
                    meter.see(gated);
                    sums[c] += gated * now.real.get<V>(token);
                }
            });

            float joined[gates + summary_size];
            for (std::size_t c = 0; c < gates; ++c)
                joined[c] = 4 * now.share * total(sums[c]);
            std::copy_n(now.summary.data(), summary_size, joined + gates);
            const auto change = narrow(rectified(widen(joined)).data());
            for (std::size_t n = 0; n < summary_size; ++n)
                now.summary[n] += change[n];
            if (with_state) {
                now.rounded.set<V>(now.gated, gates, meter.peak());
                now.peak = out.template write<V, true>(now.rounded, now.state);
            }
        }

        std::conditional_t<4 % step == 0,
                           paired_convolution<width, 2 * gates, step>,
                           convolution<width, 3, 2 * gates, step>>
            mix;
        dense<summary_size, 2 * gates> steer;
        convolution<gates, 1, width> out;
        dense<gates + summary_size, 2 * summary_size> widen;
        dense<2 * summary_size, summary_size> narrow;
    };

    convolution<token_values, 7, width> d_embed;
    dense<symbol_reader::facts, summary_size> d_learn;
    std::tuple<block<steps>...> d_blocks;
};

} // namespace gr::cognitive::dsp
