#include "dsp/wifi_features.h"

#include "registry.h"

#include <pybind11/complex.h>
#include <pybind11/numpy.h>

namespace py = pybind11;
using namespace py::literals;
using namespace gr::cognitive;

namespace {

py::array_t<float> measure_wifi(const py::array_t<std::complex<float>, py::array::c_style>& iq,
                                int max_lanes)
{
    constexpr int multiple = dsp::wifi_token * dsp::wifi_token_multiple;
    if (iq.ndim() != 2 || iq.shape(1) == 0 || iq.shape(1) % multiple || iq.shape(1) > 1 << 24)
        throw py::value_error("Pass (windows, samples), with a multiple of " +
                              std::to_string(multiple) + " samples in each window.");
    const py::ssize_t windows = iq.shape(0), tokens = iq.shape(1) / dsp::wifi_token;
    py::array_t<float> out({windows, py::ssize_t(dsp::wifi_measurements), tokens});
    float* values = out.mutable_data();
    {
        const py::gil_scoped_release released;
        dsp::measure_wifi(iq.data(), windows, tokens, values, max_lanes);
    }
    return out;
}

const bindings::registration registered([](py::module_& module) {
    module.def("measure_wifi", &measure_wifi, "iq"_a, "max_lanes"_a = 16,
               "Normalised windows (n, samples) to measurements (n, channels, tokens).");
});

} // namespace
