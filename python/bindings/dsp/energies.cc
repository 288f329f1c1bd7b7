#include "dsp/energies.h"

#include "arrays.h"
#include "registry.h"

namespace py = pybind11;
using namespace py::literals;
using namespace gr::cognitive;
using namespace gr::cognitive::bindings;

namespace {

array<double> slot_energies(const iq_array& iq, const array<double>& gains, int slot)
{
    require(iq.ndim() == 2 && iq.shape(0) == gains.size() && iq.shape(1) < 1 << 28 && slot > 0 &&
                iq.shape(1) % slot == 0,
            "Pass windows (n, samples) of whole slots, and n gains.");
    const py::ssize_t slots = iq.shape(1) / slot;
    array<double> out({gains.size(), slots});
    released([&, to = out.mutable_data(), gain = gains.data()] {
        for (py::ssize_t w = 0; w < gains.size(); w++)
            dsp::slot_energies(iq.data(w), slots, slot, gain[w] * gain[w], to + w * slots);
    });
    return out;
}

array<double> steadiness(const iq_array& iq)
{
    require(iq.ndim() == 2 && iq.shape(1) > 0 && iq.shape(1) < 1 << 28 &&
                iq.shape(1) % dsp::steadiness_multiple == 0,
            "Pass windows (n, samples), with a multiple of 1024 samples in each.");
    const py::ssize_t windows = iq.shape(0);
    array<double> out({py::ssize_t(2), windows});
    released([&, to = out.mutable_data()] {
        for (py::ssize_t w = 0; w < windows; w++) {
            const dsp::Steadiness found = dsp::steadiness(iq.data(w), iq.shape(1));
            to[w] = found.power;
            to[windows + w] = found.unevenness;
        }
    });
    return out;
}

const registration registered([](py::module_& module) {
    module.def("slot_energies", &slot_energies, "iq"_a, "gains"_a, "slot"_a,
               "The sums of |x|^2 (windows, slots) before each window's gain was taken out.");
    module.def("steadiness", &steadiness, "iq"_a,
               "Each window's power, then its unevenness; see lib/dsp/energies.h.");
});

} // namespace
