#include "symbol_nets.h"

#include <numeric>

namespace gr::cognitive::dsp {
namespace {

constexpr std::size_t segment_values = segment * token_values;

// Calls job(vector, segment, state) after the trunk has read each segment.
template <class Trunk, class Job>
void for_segments(const Trunk& trunk,
                  const float* tokens,
                  const float* facts,
                  std::size_t segments,
                  bool with_state,
                  int max_lanes,
                  const Job& job)
{
    const std::unique_ptr<trunk_state> now(new trunk_state);
    const auto all = [&](auto* v) {
        for (std::size_t s = 0; s < segments; ++s) {
            trunk.template run<vector_of<decltype(v)>>(
                tokens + s * segment_values, facts + s * symbol_reader::facts, with_state, *now);
            job(v, s, *now);
        }
    };
    with_widest(all, std::min(max_lanes, product_lanes()));
}

} // namespace

remodulator::remodulator(parameters& from)
    : d_trunk(from),
      d_decide_and_near(from),
      d_pulses(from),
      d_trust(from),
      d_error_hidden(from),
      d_error(from)
{
}

template <class V>
float remodulator::rebuild(trunk_state& now, float* out) const
{
    channel *const shaped = now.state, *const near = now.gated + narrow, time;
    now.rounded.set<V>(now.state, width, now.peak);
    now.rounded.set<V>(now.gated, narrow, d_decide_and_near.write<V>(now.rounded, now.gated));
    d_pulses.write<V>(now.rounded, shaped);
    for (int t = 0; t < int(segment); ++t)
        time[t] = t * (2.f / (segment - 1)) - 1;

    const auto for_values = [&](const auto& job) {
        for (std::size_t v = 0; v < token_values; ++v)
            for (std::size_t t = 0; t < segment; t += lanes<V>) {
                const V real = now.real.get<V>(t), slope = time.get<V>(t);
                const auto shape = [&](int n) { return shaped[n * token_values + v].get<V>(t); };
                const V clean = (shape(0) + near[v].get<V>(t)) * real;
                const V other = (shaped[v ^ 1].get<V>(t) + near[v ^ 1].get<V>(t)) * real;
                const V turned = other * (v % 2 ? 1.f : -1.f), bow = 1.5f * slope * slope - 0.5f;
                const V bends[ways] = {shape(1) * real, shape(2) * real, shape(3) * real,
                                       shape(4) * real, clean,           turned,
                                       clean * slope,   turned * slope,  turned * bow};
                job(v, t, clean, bends);
            }
    };
    V along[ways] = {}, sizes[ways] = {}, left{};
    for_values([&](auto v, auto t, const V& clean, const V* bends) {
        for (std::size_t way = 0; way < ways; ++way) {
            along[way] += bends[way] * (now.tokens[v].template get<V>(t) - clean);
            sizes[way] += bends[way] * bends[way];
        }
    });
    auto fits = d_trust(now.summary.data());
    for (std::size_t way = 0; way < ways; ++way)
        fits[way] =
            clamped(sigmoid(fits[way]) * total(along[way]) / (total(sizes[way]) + 1), -0.4, 0.4);
    for_values([&](auto v, auto t, const V& proposed, const V* bends) {
        V clean = proposed;
        for (std::size_t way = 0; way < ways; ++way)
            clean += fits[way] * bends[way];
        const V error = now.tokens[v].template get<V>(t) - clean;
        left += error * error * now.real.get<V>(t);
        store(&now.tokens[v][t], clean);
    });
    for (std::size_t t = 0; t < segment; ++t)
        for (std::size_t v = 0; v < token_values; ++v)
            out[t * token_values + v] = now.tokens[v][t];

    float joined[summary_size + 1];
    *std::copy_n(now.summary.data(), summary_size, joined) =
        std::log(total(left) * now.share + 1e-5f) / 2;
    return d_error(rectified(d_error_hidden(joined)).data())[0];
}

void remodulator::run(const float* tokens,
                      const float* facts,
                      std::size_t segments,
                      float* clean,
                      float* errors,
                      int max_lanes) const
{
    for_segments(d_trunk, tokens, facts, segments, true, max_lanes,
                 [&](auto* v, auto s, auto& now) {
                     errors[s] = rebuild<vector_of<decltype(v)>>(now, clean + s * segment_values);
                 });
}

modulation_namer::modulation_namer(parameters& from)
    : d_trunk(from), d_hidden(from), d_last(from.left() / (hidden + 1) * (hidden + 1))
{
    std::copy_n(from.take(d_last.size()), d_last.size(), d_last.data());
}

void modulation_namer::run(const float* tokens,
                           const float* facts,
                           std::size_t segments,
                           float* logits,
                           int max_lanes) const
{
    for_segments(d_trunk, tokens, facts, segments, false, max_lanes, [&](auto*, auto, auto& now) {
        const auto features = rectified(d_hidden(now.summary.data()));
        for (std::size_t label = 0; label < labels(); ++label)
            *logits++ =
                std::inner_product(features.begin(), features.end(), &d_last[label * hidden],
                                   d_last[labels() * hidden + label]);
    });
}

} // namespace gr::cognitive::dsp
