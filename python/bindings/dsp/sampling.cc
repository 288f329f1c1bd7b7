#include "arrays.h"
#include "dsp/signals/bands.h"
#include "dsp/signals/box_means.h"
#include "dsp/signals/fft.h"
#include "dsp/signals/tiling.h"
#include "registry.h"

namespace py = pybind11;
using namespace py::literals;
using namespace gr::cognitive;
using namespace bindings;

namespace {

iq_array interpolate(const iq_array& iq,
                     const array<double>& positions,
                     const array<float>& bank,
                     int max_lanes)
{
    require(iq.ndim() == 1 && iq.size() < 1 << 29 && positions.ndim() == 1,
            "Pass under 2^29 samples, and positions, in one dimension.");
    const auto filters = as_bank(bank);
    iq_array out(positions.size());
    released([&] {
        dsp::interpolate(iq.data(), iq.size(), positions.data(), positions.size(), filters,
                         out.mutable_data(), max_lanes);
    });
    return out;
}

array<float> box_means(const array<float>& cells, const dsp::reach_list& reaches)
{
    require(cells.ndim() == 2 && cells.size(), "Pass cells as (rows, bins), with at least one.");
    const std::size_t rows = cells.shape(0), bins = cells.shape(1);
    array<float> out({reaches.size(), rows, bins});
    released([&] {
        float* values = out.mutable_data();
        for (const auto& [rows_away, bins_away] : reaches) {
            dsp::box_means(cells.data(), rows, bins, rows_away, bins_away, values);
            values += rows * bins;
        }
    });
    return out;
}

iq_array fft(const iq_array& iq, bool inverse, int max_lanes)
{
    const std::size_t size = iq.ndim() == 2 ? iq.shape(1) : length(iq);
    require(size == dsp::fast_size(size) && (iq.ndim() == 1 || size % 8 == 0),
            "Pass a length with no prime factor above 11; for rows, a multiple of 8.");
    const auto way = inverse ? dsp::direction::inverse : dsp::direction::forward;
    iq_array out(std::vector(iq.shape(), iq.shape() + iq.ndim()), iq.data());
    released([&, x = out.mutable_data()] {
        iq.ndim() == 2 ? dsp::fft_rows(x, iq.shape(0), size, size, nullptr, x, way, max_lanes)
                       : dsp::fft(x, size, way, max_lanes);
    });
    return out;
}

void check_frame(std::size_t size)
{
    require(size >= 8 && size <= dsp::max_window && !(size & (size - 1)),
            "Pass a frame size that is a power of two, from 8 to 2^20.");
}

array<float> spectrogram(const iq_array& iq, std::size_t size, dsp::sample dc)
{
    check_frame(size);
    const std::size_t rows = length(iq) / size;
    array<float> out({rows, size});
    released([&] { dsp::spectrogram(iq.data(), rows, size, dc, out.mutable_data()); });
    return out;
}

dsp::tiling make_tiling(std::size_t size, std::size_t frames, std::size_t bins)
{
    check_frame(size);
    require(frames && frames <= 1024 && (bins == 1 || bins == 2),
            "Pass cells of 1 to 1024 frames, and 1 or 2 bins.");
    return {size, frames, bins};
}

std::size_t rows_of(const dsp::tiling& tiling, const iq_array& spectra)
{
    require(spectra.ndim() == 3 && spectra.size() &&
                std::size_t(spectra.shape(1)) == tiling.frames &&
                std::size_t(spectra.shape(2)) == tiling.size,
            "Pass spectra from this tiling's `analyse`.");
    return spectra.shape(0);
}

iq_array analyse(const dsp::tiling& tiling, const iq_array& iq)
{
    require(length(iq) % tiling.row() == 0, "Pass a whole number of rows of samples.");
    const std::size_t rows = iq.size() / tiling.row();
    auto spectra = aligned<dsp::sample>({rows, tiling.frames, tiling.size});
    released([&] { tiling.analyse(iq.data(), rows, spectra.mutable_data()); });
    return spectra;
}

array<float> describe(const dsp::tiling& tiling,
                      const iq_array& spectra,
                      double noise,
                      const dsp::reach_list& reaches)
{
    const std::size_t rows = rows_of(tiling, spectra);
    auto logs = aligned<float>({reaches.size(), rows, tiling.size / tiling.bins});
    released([&] { tiling.describe(spectra.data(), rows, noise, reaches, logs.mutable_data()); });
    return logs;
}

void synthesise(const dsp::tiling& tiling,
                const iq_array& spectra,
                const array<float>& gains,
                const array<float>& shares,
                iq_array& onto)
{
    const std::size_t rows = rows_of(tiling, spectra), count = rows * tiling.row();
    require(std::size_t(gains.size()) == rows * tiling.size / tiling.bins &&
                count % length(shares) == 0 && length(onto) == count,
            "Pass a gain for each cell, and shares that divide the samples evenly.");
    released([&, iq = onto.mutable_data()] {
        tiling.synthesise(spectra.data(), rows, gains.data(), shares.data(), shares.size(), iq);
    });
}

const registration registered([](py::module_& module) {
    module.def("interpolate", &interpolate, "iq"_a, "positions"_a, "bank"_a, "max_lanes"_a = 16,
               "The signal at each position, through a bank from core.sampling.");
    module.def("box_means", &box_means, "cells"_a, "reaches"_a,
               "Cells (rows, bins) to their local means (reaches, rows, bins). A reach is (rows, "
               "bins) to each side. Bins wrap around.");
    module.def("fft", &fft, "iq"_a, "inverse"_a = false, "max_lanes"_a = 16,
               "The unscaled transform of the samples, or of each row.");
    module.def(
        "fast_size", [](std::uint32_t count) { return dsp::fast_size(count); }, "count"_a,
        "The least length from this one up that `fft` takes.");
    module.def("spectrogram", &spectrogram, "iq"_a, "size"_a, "dc"_a,
               "Powers (rows, size) under a Hann taper. White noise reads as its power.");
    module.attr("PEDESTAL") = dsp::pedestal;
    py::class_<dsp::tiling>(module, "Tiling", "See core.tilings.")
        .def(py::init(&make_tiling), "size"_a, "frames"_a, "bins"_a)
        .def("analyse", &analyse, "iq"_a)
        .def("describe", &describe, "spectra"_a, "noise"_a, "reaches"_a)
        .def("synthesise", &synthesise, "spectra"_a, "gains"_a, "shares"_a, "onto"_a.noconvert());
});

} // namespace
