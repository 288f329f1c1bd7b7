#include "registry.h"

#include <gnuradio/cognitive/resampler.h>

namespace py = pybind11;

namespace gr::cognitive {
namespace {

constexpr char help[] = R"(Change the rate of a complex stream with no delay, keeping its tags.

in_rate and out_rate are in samples per second, within a factor of 1000. The response is flat to
0.445 of the lower rate. rx_rate and rx_time are corrected, and item 0 gets rx_rate and
resample_ratio.)";

const bindings::registration registered([](py::module_& module) {
    py::class_<resampler, gr::block, gr::basic_block, resampler::sptr>(module, "resampler", help)
        .def(py::init(&resampler::make), py::arg("in_rate"), py::arg("out_rate"))
        .def("interpolation", &resampler::interpolation)
        .def("decimation", &resampler::decimation);
});

} // namespace
} // namespace gr::cognitive
