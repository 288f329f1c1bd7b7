#pragma once

#include <pybind11/pybind11.h>

#include <vector>

namespace gr::cognitive::bindings {

/*!
 * Adds a file's bindings to the extension that the file is built into:
 *
 *     const bindings::registration registered([](py::module_& module) { module.def(...); });
 *
 * Files bind in no promised order, so none may need another's classes while it binds.
 */
class registration
{
public:
    using binder = void (*)(pybind11::module_&);

    explicit registration(binder bind) { binders().push_back(bind); }

    static void bind_all(pybind11::module_& module)
    {
        for (const binder bind : binders())
            bind(module);
    }

private:
    static std::vector<binder>& binders()
    {
        static std::vector<binder> all;
        return all;
    }
};

} // namespace gr::cognitive::bindings
