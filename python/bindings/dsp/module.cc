#include "registry.h"

PYBIND11_MODULE(_dsp, module)
{
    module.doc() = "Signal-processing kernels on NumPy arrays. They need no GNU Radio.";
    gr::cognitive::bindings::registration::bind_all(module);
}
