// The measurements of one OFDM preamble for each lane. nets/preamble.py defines and explains them.
#pragma once

#include "wifi_lanes.h"

namespace gr::cognitive::dsp::wifi {

constexpr int tones = 52;
constexpr int packet_samples = 800; // from one sample before the packet's start
constexpr int packet_values = 36;   // what Preamble::measure gives

class Preamble
{
public:
    cfloat matched[2][32]; // conjugated halves of an L-LTF symbol, unit energy

    Preamble()
    {
        const char* ltf = "++--++-+-++++++--++-+-+++++--++-+-+-----++--+-+-++++";
        const char* stf = "+-+--+--++++";
        for (int k = 0; k < tones; k++) {
            d_ltf[k] = ltf[k] == '+' ? 1 : -1;
            if (tone(k) % 4 == 0)
                d_stf[k] = cfloat(1, 1) * std::sqrt(13.0f / 6) * (*stf++ == '+' ? 1.0f : -1.0f);
            d_data[k] = std::abs(tone(k)) == 7 || std::abs(tone(k)) == 21 ? 0 : 1.0f / 48;
            for (int d = 0; d < delays; d++)
                d_steering[d][k] = turn(tone(k) * (d - 8 + early) / 64.0);
        }
        for (int n = 0; n < 320; n++)
            for (int k = 0; k < tones; k++) {
                const cfloat value = n < 160 ? d_stf[k] : d_ltf[k];
                const int at = n < 160 ? n : n - 192;
                d_known[n] += std::conj(value * turn(tone(k) * at / 64.0)) / std::sqrt(52.0f);
            }
        for (int half = 0; half < 2; half++) {
            const cfloat* known = d_known + 192 + 32 * half;
            float energy = 0;
            for (int n = 0; n < 32; n++)
                energy += std::norm(known[n]);
            for (int n = 0; n < 32; n++)
                matched[half][n] = known[n] / std::sqrt(energy);
        }
        for (int f = 0; f < trials / 2; f++)
            for (int block = 0; block < 10; block++)
                d_search[f][block] = turn(-16 * (block - 9.5) * trial_offset(f)) / 320.0f;
    }

    template <class V>
    void measure(const Complex<V>* packet, V* out) const
    {
        const V offset = frequency_offset(packet, *out++);
        float size[lanes<V>], cosine[lanes<V>], sine[lanes<V>];
        for (int lane = 0; lane < lanes<V>; lane++) {
            const float radians = 2 * pi * offset[lane];
            size[lane] = std::abs(radians);
            cosine[lane] = std::cos(radians);
            sine[lane] = std::sin(radians);
        }
        *out = load<V>(size);
        const Complex<V> step{load<V>(cosine), -load<V>(sine)};
        Complex<V> symbols[8][tones];
        transform(packet, step, symbols);
        compare(symbols, out + 1);
    }

private:
    static constexpr int delays = 24;
    static constexpr int trials = 96; // of the frequency offset
    static constexpr int early = 4;

    static constexpr int tone(int k) { return k < 26 ? k - 26 : k - 25; }
    static constexpr double trial_offset(int f) { return (f - 47.5) * 12.5e3 / 20e6; }

    template <class Term>
    static auto sum(Term term, int count = tones)
    {
        auto total = term(0);
        for (int k = 1; k < count; k++)
            total += term(k);
        return total;
    }

    template <class Term>
    static auto mean(Term term, int count = tones)
    {
        return sum(term, count) * (1.0f / count);
    }

    template <class V>
    static V energy(const Complex<V>* z, int count = tones)
    {
        return mean([&](int k) { return z[k].norm(); }, count);
    }

    template <class V>
    static void scale(Complex<V>* z, const V& energy)
    {
        const V gain = 1 / root(energy + tiny);
        for (int k = 0; k < tones; k++)
            z[k] = z[k] * gain;
    }

    // In turns a sample.
    template <class V>
    V frequency_offset(const Complex<V>* packet, V& share) const
    {
        Complex<V> blocks[20][4] = {};
        for (int n = 0; n < 320; n++)
            for (int d = 0; d < 4; d++)
                blocks[n / 16][d].add_product(packet[n + d], d_known[n]);
        // About the middle, blocks and offsets both come in opposite pairs that share products.
        for (int block = 0; block < 10; block++)
            for (int d = 0; d < 4; d++) {
                const Complex<V> a = blocks[block][d], b = blocks[19 - block][d];
                blocks[block][d] = a + b;
                blocks[19 - block][d] = minus_j(b - a);
            }
        V fit[trials] = {}, peak{};
        for (int f = 0; f < trials / 2; f++)
            for (int d = 0; d < 4; d++) {
                Complex<V> even{}, odd{};
                for (int block = 0; block < 10; block++) {
                    even += blocks[block][d] * d_search[f][block].real();
                    odd += blocks[19 - block][d] * d_search[f][block].imag();
                }
                fit[f] += (even + odd).norm();
                fit[trials - 1 - f] += (even - odd).norm();
            }
        for (const V& value : fit)
            peak = value > peak ? value : peak;
        const V inverse = 1 / (peak + tiny);
        V moment{}, total{};
        for (int f = 0; f < trials; f++) {
            V weight = fit[f] * inverse;
            for (int i = 0; i < 4; i++)
                weight = weight * weight + tiny; // subnormal numbers are slow
            moment += weight * float(trial_offset(f));
            total += weight;
        }
        share = peak / (energy(packet + 1, 320) + tiny);
        return moment / total;
    }

    template <class V>
    void transform(const Complex<V>* packet, const Complex<V>& step, Complex<V> (*out)[tones]) const
    {
        Complex<V> spin[81] = {{V{} + 1, V{}}}, bins[64];
        for (int n = 1; n <= 80; n++)
            spin[n] = spin[n - 1] * step;
        Complex<V> phase = spin[0];
        int start = 1 + 192 - early;
        for (int m = 0; m < 8; m++) {
            d_fft.run<V>([&](int n) { return packet[start + n] * spin[n]; },
                         [&](int k, const Complex<V>& value) { bins[k] = value; });
            for (int k = 0; k < tones; k++)
                out[m][k] = bins[tone(k) & 63] * phase;
            const int length = m ? 80 : 64;
            start += length;
            phase = phase * spin[length];
        }
    }

    // Returns the share of the raw estimate's energy that was kept.
    template <class V>
    V estimate_channel(const Complex<V>* first, const Complex<V>* second, Complex<V>* out) const
    {
        Complex<V> raw[tones], taps[delays] = {};
        for (int k = 0; k < tones; k++)
            raw[k] = (first[k] + second[k]) * (d_ltf[k] / 2);
        const V noise =
            mean([&](int k) { return (first[k] - second[k]).norm(); }) * (0.75f / tones);
        for (int k = 0; k < tones; k++)
            for (int d = 0; d < delays; d++)
                taps[d].add_product(raw[k], d_steering[d][k]);
        for (int k = 0; k < tones; k++)
            out[k] = Complex<V>();
        for (int d = 0; d < delays; d++) {
            const V power = taps[d].norm() * (1.0f / (tones * tones)), strength = power * power;
            const auto tap = taps[d] * (strength / (strength + noise * noise + tiny) / 64);
            for (int k = 0; k < tones; k++)
                out[k].add_product(tap, std::conj(d_steering[d][k]));
        }
        return energy(out) / (energy(raw) + tiny);
    }

    template <class V>
    void compare(Complex<V> (*symbols)[tones], V* out) const
    {
        V energies[8], average{};
        for (int m = 0; m < 8; m++) {
            energies[m] = energy(symbols[m]);
            average += energies[m] / 8;
        }
        for (int m = 0; m < 8; m++)
            scale(symbols[m], average);
        Complex<V> channel[tones];
        *out++ = estimate_channel(symbols[0], symbols[1], channel);
        scale(channel, energy(channel));
        for (int m = 0; m < 8; m++)
            scale(symbols[m], energies[m] / (average + tiny));

        const auto y = symbols + 2;
        const auto z = [&](int m, int k) { return y[m][k] * channel[k].conj(); };
        const auto put_axis = [&](const Complex<V>& axis) {
            *out++ = axis.re;
            *out++ = axis.im;
        };
        const auto put_match = [&](const Complex<V>& match) {
            *out++ = match.re;
            *out++ = root(match.norm());
        };

        *out++ = mean([&](int k) { return symbols[1][k] * symbols[0][k].conj(); }).re;
        for (int m = 2; m < 8; m++)
            *out++ = energies[m] / (energies[m] + (energies[0] + energies[1]) / 2 + tiny);
        for (int m : {0, 1, 2, 3, 5})
            put_axis(sum([&](int k) {
                return z(m, k) * z(m, k) * (d_data[k] / (channel[k].norm() + 0.5f));
            }));
        for (int m : {1, 2})
            put_axis(sum([&](int k) {
                const auto step = y[m][k] * y[m - 1][k].conj();
                return step * step * (d_data[k] / (step.norm() + 1));
            }));
        put_match(mean([&](int k) { return z(1, k) * z(0, k).conj(); }));
        for (int m : {4, 5})
            put_match(mean([&](int k) { return z(m, k) * d_ltf[k]; }));
        put_match(
            mean([&](int k) { return y[4][k + 1] * y[4][k].conj() * (d_ltf[k + 1] * d_ltf[k]); },
                 tones - 1));
        put_match(mean([&](int k) { return z(3, k) * std::conj(d_stf[k]); }));
        for (int m : {3, 4})
            *out++ = mean([&](int k) { return y[m][k].norm() * float(tone(k) % 4 == 0); });
    }

    Fft64 d_fft;
    float d_ltf[tones], d_data[tones];
    cfloat d_stf[tones], d_steering[delays][tones], d_known[320], d_search[trials / 2][10];
};

} // namespace gr::cognitive::dsp::wifi
