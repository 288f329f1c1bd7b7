// Makes the process exit with status 1 after a block failed and nothing handled its error.
// Python's atexit cannot set a status, except by cutting the interpreter's clean-up short.
#include "registry.h"

#include <cstdio>
#include <cstdlib>

namespace py = pybind11;

namespace {

int unhandled_errors = 0; // guarded by the GIL

void exit_if_failed()
{
    if (unhandled_errors > 0) {
        std::fflush(nullptr);
        std::_Exit(EXIT_FAILURE);
    }
}

const gr::cognitive::bindings::registration registered([](py::module_& module) {
    Py_AtExit(exit_if_failed);
    module.def("count_unhandled_error", [](int change) { unhandled_errors += change; });
});

} // namespace
