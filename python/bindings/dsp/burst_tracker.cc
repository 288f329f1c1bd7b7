#include "dsp/burst_tracker.h"

#include "registry.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <optional>
#include <utility>

namespace py = pybind11;
using namespace py::literals;
using namespace gr::cognitive;

namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
Array<T> to_array(const std::vector<T>& values)
{
    return Array<T>(values.size(), values.data());
}

// With the bursts that it has finished, until they are taken.
struct Tracker : dsp::BurstTracker {
    using BurstTracker::BurstTracker;
    dsp::Bursts out;
};

Tracker make(int window,
             int context,
             int token,
             int slot,
             int first_row,
             int classes,
             int unknown,
             float busy,
             float start,
             float gap,
             float mean_busy,
             int shortest,
             int longest)
{
    if (slot < 1 || token < 1 || window < 1 || first_row < 0 || classes < 1 || unknown >= classes ||
        context < 0 || token % slot || window % token || context % token ||
        context >= window - context)
        throw py::value_error("Slots must divide a token, and tokens the window and its context; "
                              "unknown must be a class.");
    return Tracker({window, context, token, slot, first_row, classes, unknown, busy, start, gap,
                    mean_busy, shortest, longest});
}

void push(Tracker& tracker,
          const Array<float>& outputs,
          const Array<double>& energies,
          std::optional<int> valid)
{
    const dsp::BurstRule& rule = tracker.rule();
    const py::ssize_t windows = outputs.shape(0), slots = rule.window / rule.slot;
    const int rows = rule.first_row + rule.classes + 1 + 2 * rule.token / rule.slot;
    if (outputs.ndim() != 3 || outputs.shape(1) < rows ||
        outputs.shape(2) != rule.window / rule.token || energies.size() != windows * slots ||
        valid.value_or(0) < 0 || valid.value_or(0) > rule.window)
        throw py::value_error("Outputs and energies must describe the same windows.");
    const py::gil_scoped_release released;
    for (py::ssize_t w = 0; w < windows; w++)
        tracker.push(outputs.data(w), energies.data() + w * slots,
                     w == windows - 1 ? valid.value_or(-1) : -1, tracker.out);
}

py::dict take(Tracker& tracker)
{
    const dsp::Bursts out = std::exchange(tracker.out, {});
    if (out.start.empty())
        return py::dict();
    return py::dict("decided"_a = to_array(out.decided), "start"_a = to_array(out.start),
                    "count"_a = to_array(out.count), "power"_a = to_array(out.power),
                    "continues"_a = to_array(out.continues), "preamble"_a = to_array(out.preamble),
                    "head"_a = to_array(out.head), "body"_a = to_array(out.body));
}

const bindings::registration registered([](py::module_& module) {
    py::class_<Tracker>(module, "BurstTracker")
        .def(py::init(&make), "window"_a, "context"_a, "token"_a, "slot"_a, "first_row"_a,
             "classes"_a, "unknown"_a, "busy"_a, "start"_a, "gap"_a, "mean_busy"_a, "shortest"_a,
             "longest"_a)
        .def(
            "restart",
            [](Tracker& self, std::int64_t offset) {
                self.out = {};
                self.restart(offset);
            },
            "offset"_a)
        .def("push", &push, "outputs"_a, "energies"_a, "valid"_a)
        .def("take", &take);
});

} // namespace
