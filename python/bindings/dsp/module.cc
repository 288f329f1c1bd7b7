#include "registry.h"

PYBIND11_MODULE(_dsp, module)
{
    module.doc() = "Signal-processing kernels on NumPy arrays. They need no GNU Radio.";
#if PYBIND11_VERSION_HEX < 0x020C0000 // which cannot read NumPy 2's arrays
    const std::string numpy = pybind11::str(pybind11::module_::import("numpy").attr("__version__"));
    if (numpy.rfind("1.", 0) != 0)
        throw pybind11::import_error("they were built for NumPy 1, and this is NumPy " + numpy);
#endif
    gr::cognitive::bindings::registration::bind_all(module);
}
