#include "dsp/signals/prediction.h"

#include "arrays.h"
#include "registry.h"

namespace py = pybind11;
using namespace py::literals;
using namespace gr::cognitive;
using namespace bindings;

namespace {

constexpr const char* cure = "Pass more samples than the order.";

array<std::complex<double>> autocorrelation(const iq_array& iq, std::size_t order)
{
    require(order < length(iq), cure);
    array<std::complex<double>> lags(order + 1);
    released([&] { dsp::autocorrelation(iq.data(), iq.size(), order, lags.mutable_data()); });
    return lags;
}

array<float> prediction_errors(const iq_array& iq, const iq_array& taps, int max_lanes)
{
    require(length(taps) <= length(iq), cure);
    array<float> out({py::ssize_t(2), iq.size()});
    released([&] {
        dsp::prediction_errors(iq.data(), iq.size(), taps.data(), taps.size() - 1,
                               out.mutable_data(0), out.mutable_data(1), max_lanes);
    });
    return out;
}

const registration registered([](py::module_& module) {
    module.def("autocorrelation", &autocorrelation, "iq"_a, "order"_a,
               "The mean of iq[n + k] conj(iq[n]) for k from 0 to the order, in double precision.");
    module.def("prediction_errors", &prediction_errors, "iq"_a, "taps"_a, "max_lanes"_a = 16,
               "The powers (2, samples) that the filter leaves, run forwards and backwards.");
});

} // namespace
