#include "registry.h"

#include <gnuradio/cognitive/iq_slicer.h>
#include <pybind11/stl.h>

#include <optional>

namespace py = pybind11;

namespace gr::cognitive {
namespace {

constexpr char help[] = R"(Cut a complex stream into windows that never straddle a gap or a retune.

Each item is `window` samples, and starts `hop` samples (default: window) after the one before.
A segment's first window is tagged window_start and window_hop. Its last is padded with zeros and
tagged window_valid.)";

iq_slicer::sptr make(std::int64_t window, std::optional<std::int64_t> hop)
{
    return iq_slicer::make(window, hop.value_or(window));
}

const bindings::registration registered([](py::module_& module) {
    py::class_<iq_slicer, gr::block, gr::basic_block, iq_slicer::sptr>(module, "iq_slicer", help)
        .def(py::init(&make), py::arg("window"), py::arg("hop") = py::none())
        .def("window", &iq_slicer::window)
        .def("hop", &iq_slicer::hop);
});

} // namespace
} // namespace gr::cognitive
