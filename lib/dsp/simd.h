// The compiler's vector types, which give NEON, SSE or AVX from one source.
#pragma once

namespace gr::cognitive::dsp {

using floats4 = float __attribute__((vector_size(16)));
using floats8 = float __attribute__((vector_size(32)));
using floats16 = float __attribute__((vector_size(64)));

template <class V>
constexpr int lanes = sizeof(V) / sizeof(float);

} // namespace gr::cognitive::dsp
