// What the bindings of the signal code share.
#pragma once

#include "dsp/signals/interpolator.h"
#include "dsp/stream.h"

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

namespace gr::cognitive::bindings {

template <class T>
using array = pybind11::array_t<T, pybind11::array::c_style | pybind11::array::forcecast>;
using iq_array = array<dsp::sample>;

//! Uninitialised. Unlike NumPy's, it starts on a cache line, which no vector then straddles.
template <class T>
array<T> aligned(std::initializer_list<std::size_t> shape)
{
    std::size_t bytes = sizeof(T);
    for (const std::size_t size : shape)
        bytes *= size;
    array<std::uint8_t> room(bytes + 64);
    const auto* first = room.data() + -std::uintptr_t(room.data()) % 64;
    return array<T>(std::vector(shape), reinterpret_cast<const T*>(first), room);
}

inline void require(bool holds, const char* cure)
{
    if (!holds)
        throw pybind11::value_error(cure);
}

//! The length of an array that has one dimension.
inline std::size_t length(const pybind11::array& values)
{
    require(values.ndim() == 1 && values.size() > 0 && values.size() < 1 << 28,
            "Pass 1 to 2^28 - 1 values, in one dimension.");
    return values.size();
}

inline dsp::filter_bank as_bank(const array<float>& bank)
{
    require(bank.ndim() == 3 && bank.shape(0) >= 2 && bank.shape(1) % 4 == 0 &&
                bank.shape(2) == 2 && bank.size() < 1 << 29,
            "Pass a bank of (phases + 1, a multiple of 4 taps, 2).");
    return {bank.data(), std::size_t(bank.shape(0) - 1), std::size_t(bank.shape(1))};
}

//! Runs `job` while other threads have the interpreter. It may read arrays, but not copy or make
//! one.
template <class Job>
auto released(const Job& job)
{
    const pybind11::gil_scoped_release others_run;
    return job();
}

} // namespace gr::cognitive::bindings
