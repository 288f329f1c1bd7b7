#include "registry.h"

#include <gnuradio/cognitive/resampler.h>

namespace py = pybind11;

namespace gr::cognitive {
namespace {

constexpr char help[] = R"(Change the rate of a complex stream with no delay, keeping its tags.

in_rate and out_rate are in samples per second, within a factor of 1000. The response is flat to
0.445 of the lower rate. rx_rate and rx_time are corrected, and item 0 gets rx_rate and
resample_ratio. An offset_hz other than zero is moved to the centre, after DC is taken out, and
is added to rx_freq.)";

const bindings::registration registered([](py::module_& module) {
    py::class_<resampler, gr::block, gr::basic_block, resampler::sptr>(module, "resampler", help)
        .def(py::init(&resampler::make), py::arg("in_rate"), py::arg("out_rate"),
             py::arg("offset_hz") = 0.0)
        .def("interpolation", &resampler::interpolation)
        .def("decimation", &resampler::decimation);
});

} // namespace
} // namespace gr::cognitive
