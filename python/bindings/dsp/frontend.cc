#include "dsp/normalizer.h"
#include "dsp/resampler.h"
#include "dsp/slicer.h"
#include "registry.h"

#include <pybind11/complex.h>
#include <pybind11/numpy.h>

#include <stdexcept>
#include <utility>

namespace py = pybind11;

namespace gr::cognitive::dsp {
namespace {

// Always taken with noconvert(): writing into a converted copy would lose the result.
using samples = py::array_t<sample, py::array::c_style>;

std::size_t window_count(const samples& windows, std::size_t window)
{
    if (windows.ndim() != 2 || static_cast<std::size_t>(windows.shape(1)) != window)
        throw std::invalid_argument("The array must have the shape (windows, " +
                                    std::to_string(window) + ").");
    return windows.shape(0);
}

template <typename Kernel>
std::pair<std::size_t, std::size_t>
process(Kernel& kernel, const samples& in, samples& out, std::size_t room)
{
    const sample* from = in.data();
    const std::size_t count = in.size();
    sample* to = out.mutable_data();
    const py::gil_scoped_release unlocked;
    const progress done = kernel.process(from, count, to, room);
    return {done.consumed, done.produced};
}

void bind_resampler(py::module_& module)
{
    module.def(
        "nearest_ratio",
        [](double in_rate, double out_rate) {
            const rate_ratio ratio = nearest_ratio(in_rate, out_rate);
            return std::pair(ratio.interpolation, ratio.decimation);
        },
        py::arg("in_rate"), py::arg("out_rate"), "Return (interpolation, decimation).");

    py::class_<resampler>(module, "Resampler", "Resamples one stream, in pieces of any size.")
        .def(py::init<double, double, double>(), py::arg("in_rate"), py::arg("out_rate"),
             py::arg("offset_hz") = 0.0)
        .def(
            "process",
            [](resampler& self, const samples& iq, samples& out) {
                return process(self, iq, out, out.size());
            },
            py::arg("iq").noconvert(), py::arg("out").noconvert(),
            "Work until iq is used up or out is full. Return (samples taken, samples written).")
        .def("ready", &resampler::ready, "How many samples process gives without more input.")
        .def("finish", &resampler::finish, "End the stream, making its last samples ready.");
}

void bind_slicer(py::module_& module)
{
    py::class_<slicer>(module, "Slicer", "Cuts a segment into windows, in pieces of any size.")
        .def(py::init<std::int64_t, std::int64_t>(), py::arg("window"), py::arg("hop"))
        .def(
            "process",
            [](slicer& self, const samples& iq, samples& out) {
                return process(self, iq, out, window_count(out, self.window()));
            },
            py::arg("iq").noconvert(), py::arg("out").noconvert(),
            "Work until iq is used up or out is full. Return (samples taken, windows written).")
        .def(
            "finish",
            [](slicer& self, samples& out) {
                if (window_count(out, self.window()) == 0)
                    throw std::invalid_argument("The array must have room for one window.");
                return self.finish(out.mutable_data());
            },
            py::arg("out").noconvert(),
            "Write the last window to out[0]. Return its real samples: 0 for an empty segment.");
}

py::tuple normalize_in_place(const normalizer& self, samples& windows, std::size_t last_valid)
{
    const std::size_t window = checked_window(windows.shape(1));
    const std::size_t count = window_count(windows, window);
    py::array_t<double> gains(count);
    double* gain = gains.mutable_data();
    sample* row = windows.mutable_data();
    std::size_t bad_samples = 0;
    {
        const py::gil_scoped_release unlocked;
        for (std::size_t i = 0; i < count; ++i, row += window) {
            const auto result = self.apply(row, window, i + 1 == count ? last_valid : window, row);
            gain[i] = result.gain;
            bad_samples += result.bad_samples;
        }
    }
    return py::make_tuple(gains, bad_samples);
}

const bindings::registration registered([](py::module_& module) {
    bind_resampler(module);
    bind_slicer(module);
    py::class_<normalizer>(module, "Normalizer", "Scales windows to unit RMS.")
        .def(py::init<bool, double>(), py::arg("remove_dc"), py::arg("floor") = default_floor)
        .def("apply", &normalize_in_place, py::arg("windows").noconvert(), py::arg("last_valid"),
             "Normalise each row in place; the last has last_valid real samples. "
             "Return (gains, count of NaN and infinite samples).");
});

} // namespace
} // namespace gr::cognitive::dsp
