#include "arrays.h"
#include "dsp/signals/noise_nets.h"
#include "dsp/signals/symbol_nets.h"
#include "registry.h"

namespace py = pybind11;
using namespace py::literals;
using namespace gr::cognitive;
using namespace bindings;

namespace {

using tensor = array<float>;
using tensors = std::vector<tensor>;

//! A size of 0 stands for any but 0.
bool has_shape(const tensor& values, std::initializer_list<std::size_t> sizes)
{
    return values.size() &&
           std::equal(sizes.begin(), sizes.end(), values.shape(), values.shape() + values.ndim(),
                      [](std::size_t size, std::size_t own) { return !size || size == own; });
}

std::size_t segments_of(const tensors& in)
{
    require(in.size() == 2 && has_shape(in[0], {0, dsp::segment, dsp::token_values}) &&
                has_shape(in[1], {std::size_t(in[0].shape(0)), dsp::symbol_reader::facts}),
            "Pass the tokens and facts of at least one segment.");
    return in[0].shape(0);
}

tensors run(const dsp::floor_finder& net, const tensors& in, int lanes)
{
    require(in.size() == 1 && has_shape(in[0], {0, dsp::floor_clues}), "Pass rows of clues.");
    tensor out(in[0].shape(0));
    for (py::ssize_t n = 0; n < out.size(); ++n)
        out.mutable_at(n) = net.run(in[0].data(n), lanes);
    return {out};
}

tensors run(const dsp::remodulator& net, const tensors& in, int lanes)
{
    const std::size_t count = segments_of(in);
    tensor clean({count, dsp::segment, dsp::token_values}), errors(count);
    released([&] {
        net.run(in[0].data(), in[1].data(), count, clean.mutable_data(), errors.mutable_data(),
                lanes);
    });
    return {clean, errors};
}

tensors run(const dsp::modulation_namer& net, const tensors& in, int lanes)
{
    const std::size_t count = segments_of(in);
    tensor logits({count, net.labels()});
    released([&] { net.run(in[0].data(), in[1].data(), count, logits.mutable_data(), lanes); });
    return {logits};
}

tensors run(const dsp::shrinker& net, const tensors& in, int lanes)
{
    constexpr const char* cure = "Pass each tiling's local means, of the same samples.";
    require(in.size() == net.tilings && in[0].ndim() == 4, cure);
    const std::size_t count = in[0].shape(0), times = in[0].shape(2);
    tensors out;
    for (const tensor& logs : in) {
        require(has_shape(logs, {count, net.means, 0, 0}) && times % 16 == 0 &&
                    times % logs.shape(2) == 0 && logs.shape(2) * logs.shape(3) % 16 == 0,
                cure);
        out.push_back(tensor({logs.shape(0), logs.shape(2), logs.shape(3)}));
    }
    out.push_back(tensor({count, net.tilings, times}));
    for (std::size_t n = 0; n < count; ++n) {
        std::array<dsp::shrinker::tiles, dsp::shrinker::tilings> all;
        for (std::size_t k = 0; k < all.size(); ++k)
            all[k] = {in[k].data(n), std::size_t(in[k].shape(2)), std::size_t(in[k].shape(3)),
                      out[k].mutable_data(n)};
        released([&, shares = out.back().mutable_data(n)] { net.run(all, shares, lanes); });
    }
    return out;
}

template <class Net>
std::unique_ptr<Net> make(const tensor& values)
{
    dsp::parameters from(values.data(), length(values));
    auto net = std::make_unique<Net>(from);
    require(!from.left(), "Pass only this network's parameters.");
    return net;
}

template <class Net>
void bind(py::module_& module, const char* name)
{
    py::class_<Net>(module, name, "See core.stage_kernels.")
        .def(py::init(&make<Net>), "parameters"_a)
        .def("__call__", py::overload_cast<const Net&, const tensors&, int>(&run), "inputs"_a,
             "max_lanes"_a = 16);
}

const registration registered([](py::module_& module) {
    module.attr("PRODUCT_LANES") = dsp::product_lanes();
    bind<dsp::floor_finder>(module, "FloorFinder");
    bind<dsp::remodulator>(module, "Remodulator");
    bind<dsp::shrinker>(module, "Shrinker");
    bind<dsp::modulation_namer>(module, "ModulationNamer");
});

} // namespace
