# Finds VOLK, GNU Radio (optional), Python and the pybind11 that suits them.

if(NOT COGNITIVE_BLOCKS MATCHES "^(AUTO|ON|OFF)$")
    message(FATAL_ERROR "COGNITIVE_BLOCKS is '${COGNITIVE_BLOCKS}'. Set it to AUTO, ON or OFF.")
endif()

# Sets the variable of that name to a fact about the environment that is built for, or to nothing.
macro(cognitive_ask fact)
    execute_process(COMMAND "${Python_EXECUTABLE}" -B "${CMAKE_CURRENT_LIST_DIR}/requirements.py" ${fact}
        OUTPUT_VARIABLE ${fact} OUTPUT_STRIP_TRAILING_WHITESPACE)
endmacro()

# Of two GNU Radios, such as conda's and the system's, take the one that the interpreter imports.
if(Python_EXECUTABLE)
    cognitive_ask(gnuradio_prefix)
    list(APPEND CMAKE_PREFIX_PATH ${gnuradio_prefix})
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

# Only pybind11 2.12 and later work with NumPy 2, which is what pip brings where there is none.
cognitive_ask(numpy_major)
if(NOT numpy_major)
    set(numpy_major 2)
endif()
if(numpy_major EQUAL 1)
    set(oldest_pybind11 2.9)
else()
    set(oldest_pybind11 2.12)
endif()

if(Gnuradio_FOUND)
    # Another pybind11 builds without complaint, but its classes cannot derive from GNU Radio's.
    # A GNU Radio built from source into its own prefix used the system's copy.
    find_package(pybind11 ${oldest_pybind11} CONFIG QUIET
        PATHS "${gnuradio_prefix}" /usr/local /usr NO_DEFAULT_PATH)
    if(pybind11_FOUND)
        message(STATUS "Building the blocks for GNU Radio ${Gnuradio_VERSION} in ${gnuradio_prefix}")
        # conda-forge's GNU Radio blanks parts of pybind11's ABI name, and ours must match it.
        file(READ "${Gnuradio_DIR}/GrPybind.cmake" gnuradio_recipe)
        string(REGEX MATCHALL "PYBIND11_[A-Z_]+=\"\"" pybind11_abi "${gnuradio_recipe}")
        list(REMOVE_DUPLICATES pybind11_abi)
    elseif(pybind11_CONSIDERED_VERSIONS AND numpy_major GREATER 1)
        string(CONCAT mismatch
            "The GNU Radio in ${gnuradio_prefix} needs NumPy 1, which ${Python_EXECUTABLE} lacks. "
            "For the blocks, use GNU Radio's Python, or a virtual environment made from it with "
            "--system-site-packages.")
        if(COGNITIVE_BLOCKS STREQUAL "ON")
            message(FATAL_ERROR "${mismatch}")
        endif()
        message(WARNING "The blocks are left out. ${mismatch}")
        set(Gnuradio_FOUND FALSE)
    else()
        message(FATAL_ERROR
            "The pybind11 that GNU Radio was built with is not in ${gnuradio_prefix}. Install it "
            "(Debian: `apt install pybind11-dev`; conda: `conda install pybind11`), or set "
            "pybind11_DIR to its CMake folder.")
    endif()
endif()
if(NOT Gnuradio_FOUND)
    execute_process(COMMAND "${Python_EXECUTABLE}" -m pybind11 --cmakedir
        OUTPUT_VARIABLE pybind11_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    find_package(pybind11 ${oldest_pybind11} CONFIG REQUIRED HINTS "${pybind11_hint}")
endif()
message(STATUS "Using pybind11 ${pybind11_VERSION} from ${pybind11_DIR}")
