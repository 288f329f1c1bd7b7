#include "dsp/normalizer.h"
#include "registry.h"

#include <gnuradio/cognitive/rms_normalize.h>

namespace py = pybind11;

namespace gr::cognitive {
namespace {

constexpr char help[] = R"(Scale each window to unit RMS, and tag the gain taken out as rms_gain.

Items are windows of `window` samples if `vector` is true, and single samples otherwise. remove_dc
subtracts each window's mean first. A window whose RMS is under `floor` is not amplified. NaN and
infinite samples become zeros and are counted in the tag bad_samples.)";

const bindings::registration registered([](py::module_& module) {
    py::class_<rms_normalize, gr::block, gr::basic_block, rms_normalize::sptr>(
        module, "rms_normalize", help)
        .def(py::init(&rms_normalize::make), py::arg("window") = 1024, py::arg("vector") = false,
             py::arg("remove_dc") = false, py::arg("floor") = dsp::default_floor)
        .def("window", &rms_normalize::window);
});

} // namespace
} // namespace gr::cognitive
