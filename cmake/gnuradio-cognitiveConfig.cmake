# find_package(gnuradio-cognitive) gives the target gnuradio::gnuradio-cognitive.

include(CMakeFindDependencyMacro)
if(NOT TARGET gnuradio::gnuradio-runtime)
    find_dependency(Gnuradio 3.10)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/gnuradio-cognitiveTargets.cmake")
