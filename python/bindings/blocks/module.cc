#include "registry.h"

PYBIND11_MODULE(_blocks, module)
{
    module.doc() = "The C++ blocks of gr-cognitive, and the names of their tags.";
    pybind11::module_::import("gnuradio.gr"); // registers our base classes
    gr::cognitive::bindings::registration::bind_all(module);
}
