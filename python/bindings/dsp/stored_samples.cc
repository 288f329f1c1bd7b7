#include "dsp/stored_samples.h"

#include "arrays.h"
#include "registry.h"

#include <cerrno>

namespace py = pybind11;
using namespace py::literals;
using namespace gr::cognitive;
using bindings::released;

namespace {

using samples = py::array_t<dsp::sample, py::array::c_style>;

dsp::encoding encoding_of(const py::object& datatype)
{
    return {datatype.attr("kind").cast<char>(), datatype.attr("bits").cast<int>(),
            datatype.attr("big_endian").cast<bool>()};
}

auto decode(const py::object& datatype, const bindings::array<std::uint8_t>& stored, samples out)
{
    const dsp::encoding type = encoding_of(datatype);
    bindings::require(std::size_t(stored.size()) == out.size() * type.sample_bytes(),
                      "Pass as many stored samples as there are in out.");
    dsp::sample* to = out.mutable_data();
    return released([&] { return dsp::decode(type, stored.data(), to, out.size()); }).first_bad;
}

auto read_file(const py::object& datatype,
               const std::string& path,
               std::int64_t offset,
               samples out)
{
    const dsp::encoding type = encoding_of(datatype);
    dsp::sample* to = out.mutable_data();
    const dsp::decoded done =
        released([&] { return dsp::read_file(type, path.c_str(), offset, to, out.size()); });
    if ((errno = done.error)) {
        PyErr_SetFromErrno(PyExc_OSError);
        throw py::error_already_set();
    }
    return std::pair(done.count, done.first_bad);
}

const bindings::registration registered([](py::module_& module) {
    module.def("decode_samples", &decode, "datatype"_a, "stored"_a, "out"_a.noconvert(),
               "Fill out. Return the index of its first NaN or infinite sample, or None.");
    module.def("read_samples", &read_file, "datatype"_a, "path"_a, "offset"_a, "out"_a.noconvert(),
               "Fill out from a byte offset. Return (count, as decode_samples does).");
});

} // namespace
