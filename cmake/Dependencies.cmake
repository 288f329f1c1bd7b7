# Finds VOLK, GNU Radio (optional), Python and the pybind11 that suits them.

if(NOT COGNITIVE_BLOCKS MATCHES "^(AUTO|ON|OFF)$")
    message(FATAL_ERROR "COGNITIVE_BLOCKS is '${COGNITIVE_BLOCKS}'. Set it to AUTO, ON or OFF.")
endif()

find_package(Volk CONFIG QUIET)
if(NOT Volk_FOUND)
    message(FATAL_ERROR
        "VOLK's development files were not found. Install them (Debian 12: "
        "`apt install libvolk2-dev`), or add their prefix to CMAKE_PREFIX_PATH.")
endif()

if(NOT COGNITIVE_BLOCKS STREQUAL "OFF")
    # Left on, this makes GNU Radio's CMake files force their own interpreter on us.
    set(ENABLE_PYTHON OFF CACHE BOOL "Use GNU Radio's Python helpers")
    find_package(Gnuradio 3.10 CONFIG QUIET)
endif()

if(Gnuradio_FOUND)
    get_target_property(gnuradio_includes gnuradio::gnuradio-runtime INTERFACE_INCLUDE_DIRECTORIES)
    list(GET gnuradio_includes 0 gnuradio_include)
    get_filename_component(gnuradio_prefix "${gnuradio_include}" DIRECTORY)
    message(STATUS "Building the blocks for GNU Radio ${Gnuradio_VERSION} in ${gnuradio_prefix}")
elseif(COGNITIVE_BLOCKS STREQUAL "ON")
    message(FATAL_ERROR
        "GNU Radio 3.10's development files were not found. Install them (Debian: "
        "`apt install gnuradio-dev`), or add their prefix to CMAKE_PREFIX_PATH.")
elseif(COGNITIVE_BLOCKS STREQUAL "AUTO")
    message(WARNING
        "GNU Radio 3.10's development files were not found, so the blocks are left out. "
        "Generating and training still work. For the blocks, install them (Debian: "
        "`apt install gnuradio-dev`) and build again.")
endif()

# The first python3 on PATH is often not GNU Radio's: prefer one that can import it.
if(Gnuradio_FOUND AND NOT Python_EXECUTABLE)
    find_program(python_on_path python3)
    mark_as_advanced(python_on_path)
    foreach(candidate "${python_on_path}" "${gnuradio_prefix}/bin/python3" /usr/bin/python3)
        execute_process(COMMAND "${candidate}" -c "import gnuradio.gr"
            RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
        if(failed EQUAL 0)
            set(Python_EXECUTABLE "${candidate}" CACHE FILEPATH "The Python to build for")
            break()
        endif()
    endforeach()
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

if(Gnuradio_FOUND)
    # Another pybind11 builds without complaint, but its classes cannot derive from GNU Radio's.
    # A GNU Radio built from source into its own prefix used the system's copy.
    find_package(pybind11 CONFIG QUIET PATHS "${gnuradio_prefix}" /usr/local /usr NO_DEFAULT_PATH)
    if(NOT pybind11_FOUND)
        message(FATAL_ERROR
            "The pybind11 that GNU Radio was built with is not in ${gnuradio_prefix}. Install "
            "it (Debian: `apt install pybind11-dev`), or set pybind11_DIR to its CMake folder.")
    endif()
else()
    execute_process(COMMAND "${Python_EXECUTABLE}" -m pybind11 --cmakedir
        OUTPUT_VARIABLE pybind11_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    find_package(pybind11 2.9 CONFIG REQUIRED HINTS "${pybind11_hint}")
endif()
message(STATUS "Using pybind11 ${pybind11_VERSION} from ${pybind11_DIR}")
