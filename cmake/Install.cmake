# Install rules. A wheel gets its Python files and launcher from pip; `make install` gets them here.

if(SKBUILD)
    set(package_destination gnuradio/cognitive)
    set(data_destination "${SKBUILD_DATA_DIR}/share")
else()
    set(GR_PYTHON_DIR "" CACHE STRING "Folder for Python packages (default: ask the interpreter)")
    set(python_destination "${GR_PYTHON_DIR}")
    if(NOT python_destination)
        execute_process(
            COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_LIST_DIR}/python_dir.py"
                    "${CMAKE_INSTALL_PREFIX}"
            OUTPUT_VARIABLE python_destination OUTPUT_STRIP_TRAILING_WHITESPACE
            RESULT_VARIABLE failed)
        if(NOT failed EQUAL 0)
            message(FATAL_ERROR "${Python_EXECUTABLE} named no package folder. Set GR_PYTHON_DIR.")
        endif()
    endif()
    set(package_destination "${python_destination}/gnuradio/cognitive")
    set(data_destination "${CMAKE_INSTALL_DATADIR}")
endif()

install(TARGETS _dsp LIBRARY DESTINATION "${package_destination}")
if(Gnuradio_FOUND)
    install(TARGETS _blocks LIBRARY DESTINATION "${package_destination}")
    install(FILES "$<TARGET_FILE_DIR:_blocks>/_blocks.version" DESTINATION "${package_destination}")
    install(DIRECTORY grc/ DESTINATION "${data_destination}/gnuradio/grc/blocks"
        FILES_MATCHING PATTERN "*.yml")
    install(DIRECTORY examples/ DESTINATION "${data_destination}/gnuradio/examples/cognitive"
        OPTIONAL USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
endif()

if(SKBUILD)
    return()
endif()

install(DIRECTORY "${package_source}/" DESTINATION "${package_destination}"
    PATTERN __pycache__ EXCLUDE PATTERN "*.so" EXCLUDE PATTERN _blocks.version EXCLUDE)

get_filename_component(python_full_dir "${python_destination}" ABSOLUTE
    BASE_DIR "${CMAKE_INSTALL_PREFIX}")
file(RELATIVE_PATH packages_from_bin "${CMAKE_INSTALL_FULL_BINDIR}" "${python_full_dir}")
configure_file(cmake/gr-cognitive.in gr-cognitive @ONLY)
install(PROGRAMS "${PROJECT_BINARY_DIR}/gr-cognitive" TYPE BIN)

if(Gnuradio_FOUND)
    add_library(gnuradio-cognitive SHARED
        $<TARGET_OBJECTS:cognitive_blocks> $<TARGET_OBJECTS:cognitive_kernels>)
    target_link_libraries(gnuradio-cognitive PUBLIC gnuradio::gnuradio-runtime PRIVATE Volk::volk)
    target_compile_features(gnuradio-cognitive PUBLIC cxx_std_17)
    set_target_properties(gnuradio-cognitive PROPERTIES
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    install(TARGETS gnuradio-cognitive EXPORT gnuradio-cognitiveTargets
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
    install(DIRECTORY include/ TYPE INCLUDE)
    set(config_destination "${CMAKE_INSTALL_LIBDIR}/cmake/gnuradio-cognitive")
    install(EXPORT gnuradio-cognitiveTargets NAMESPACE gnuradio::
        DESTINATION "${config_destination}")
    install(FILES cmake/gnuradio-cognitiveConfig.cmake DESTINATION "${config_destination}")
endif()

configure_file(cmake/uninstall.cmake.in uninstall.cmake @ONLY)
add_custom_target(uninstall
    COMMAND "${CMAKE_COMMAND}" -P "${PROJECT_BINARY_DIR}/uninstall.cmake" VERBATIM)

if(NOT COGNITIVE_INPLACE)
    message(STATUS "Python package goes to ${python_full_dir}, for ${Python_EXECUTABLE}")
    execute_process(
        COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u, sys; print(*(n for n in sys.argv[1:] if not u.find_spec(n)))"
            numpy scipy sigmf jsonschema matplotlib tqdm onnxruntime
        OUTPUT_VARIABLE missing OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(missing)
        message(WARNING
            "${Python_EXECUTABLE} lacks packages that `make install` does not bring: ${missing}. "
            "Install them, together with 'numpy==${numpy_major}.*', which keeps GNU Radio's NumPy.")
    endif()
endif()
