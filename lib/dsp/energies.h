// The energy in each slot of a window, and how far those are from steady noise's.
#pragma once

#include <complex>

namespace gr::cognitive::dsp {

// Each slot's sum of |x|^2, times `scale`.
void slot_energies(const std::complex<float>* iq, int slots, int slot, double scale, double* out);

constexpr int steadiness_multiple = 1024;

struct Steadiness {
    float power; // mean |x|^2, without a DC that may wander
    // Its largest rise or fall over any span, in the standard deviations that the window itself
    // shows. Infinite if it is too rough or too smooth for noise, and zero for silence.
    float unevenness;
};

// iq: of about unit power; `samples` is a multiple of steadiness_multiple.
Steadiness steadiness(const std::complex<float>* iq, int samples);

} // namespace gr::cognitive::dsp
