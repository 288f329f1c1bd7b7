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
    constexpr int multiple = dsp::wifi::token * dsp::wifi::token_multiple;
    if (iq.ndim() != 2 || iq.shape(1) == 0 || iq.shape(1) % multiple || iq.shape(1) > 1 << 24)
        throw py::value_error("Pass (windows, samples), with a multiple of " +
                              std::to_string(multiple) + " samples in each window.");
    const py::ssize_t windows = iq.shape(0), tokens = iq.shape(1) / dsp::wifi::token;
    py::array_t<float> out({windows, py::ssize_t(dsp::wifi::measurements), tokens});
    float* values = out.mutable_data();
    {
        const py::gil_scoped_release released;
        dsp::measure_wifi(iq.data(), windows, tokens, values, max_lanes);
    }
    return out;
}

py::array_t<float> describe_wifi(const py::array_t<float, py::array::c_style>& measured)
{
    if (measured.ndim() != 3 || measured.shape(1) != dsp::wifi::measurements ||
        measured.shape(2) == 0 || measured.shape(2) > 1 << 16)
        throw py::value_error("Pass what measure_wifi gives.");
    const py::ssize_t windows = measured.shape(0), tokens = measured.shape(2);
    py::array_t<float> out({windows, py::ssize_t(dsp::wifi::features), tokens});
    float* values = out.mutable_data();
    {
        const py::gil_scoped_release released;
        dsp::describe_wifi(measured.data(), windows, tokens, values);
    }
    return out;
}

const bindings::registration registered([](py::module_& module) {
    module.def("measure_wifi", &measure_wifi, "iq"_a, "max_lanes"_a = 16,
               "Normalised windows (n, samples) to measurements (n, channels, tokens).");
    module.def("describe_wifi", &describe_wifi, "measurements"_a,
               "Measurements to the network's features (n, features, tokens).");
});

} // namespace
