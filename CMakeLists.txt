cmake_minimum_required(VERSION 3.18...3.30)
project(gr-cognitive VERSION 0.1.0 LANGUAGES C CXX)

option(COGNITIVE_INPLACE "Put the extensions in the source package, for development" OFF)
option(COGNITIVE_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
set(COGNITIVE_BLOCKS AUTO CACHE STRING "Build the GNU Radio blocks: AUTO (if found), ON or OFF")
set_property(CACHE COGNITIVE_BLOCKS PROPERTY STRINGS AUTO ON OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    # Strict ISO mode would otherwise forbid fused multiply-adds.
    add_compile_options(-Wall -Wextra -ffp-contract=fast)
endif()
if(COGNITIVE_SANITIZE)
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow)
    add_compile_options(${sanitizers} -O1 -g1 -fno-omit-frame-pointer)
    add_compile_definitions(_GLIBCXX_ASSERTIONS)
    # Beside GCC's shared ASan, its shared UBSan would ignore log_path, and findings go unseen.
    add_link_options(${sanitizers} $<$<CXX_COMPILER_ID:GNU>:-static-libubsan> LINKER:--exclude-libs,ALL)
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)

set(package_source "${PROJECT_SOURCE_DIR}/python/gnuradio/cognitive")

# Each extension holds its own copy of the object code, so importing it needs no ldconfig.
function(cognitive_add_extension name)
    file(GLOB sources CONFIGURE_DEPENDS "python/bindings/${name}/*.cc")
    pybind11_add_module(_${name} MODULE NO_EXTRAS ${sources})
    target_include_directories(_${name} PRIVATE python/bindings)
    target_compile_definitions(_${name} PRIVATE ${pybind11_abi})
    target_link_libraries(_${name} PRIVATE ${ARGN})
    if(COGNITIVE_INPLACE OR SKBUILD_STATE STREQUAL "editable")
        set_target_properties(_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package_source}")
    endif()
endfunction()

file(GLOB kernel_sources CONFIGURE_DEPENDS lib/dsp/*.cc)
add_library(cognitive_kernels OBJECT ${kernel_sources})
target_include_directories(cognitive_kernels PUBLIC lib)
target_link_libraries(cognitive_kernels PUBLIC Volk::volk)

# Plain loops, which vectorise only if sums may be reordered. NaN and infinity keep their meaning.
file(GLOB signal_sources CONFIGURE_DEPENDS lib/dsp/signals/*.cc)
add_library(cognitive_signals OBJECT ${signal_sources})
target_include_directories(cognitive_signals PUBLIC lib)
target_compile_options(cognitive_signals PRIVATE
    -fassociative-math -fno-signed-zeros -fno-trapping-math -fno-math-errno
    # So that a sum's order does not depend on its address.
    $<$<CXX_COMPILER_ID:GNU>:--param=vect-max-peeling-for-alignment=0>)
cognitive_add_extension(dsp cognitive_kernels cognitive_signals)

if(Gnuradio_FOUND)
    file(GLOB block_sources CONFIGURE_DEPENDS lib/*.cc)
    add_library(cognitive_blocks OBJECT ${block_sources})
    target_include_directories(cognitive_blocks PUBLIC include)
    target_compile_definitions(cognitive_blocks PUBLIC gnuradio_cognitive_EXPORTS)
    target_link_libraries(cognitive_blocks PUBLIC cognitive_kernels gnuradio::gnuradio-runtime)
    cognitive_add_extension(blocks cognitive_blocks cognitive_kernels)
    # Read before the extension loads, as loading it into another GNU Radio may crash.
    file(GENERATE OUTPUT "$<TARGET_FILE_DIR:_blocks>/_blocks.version"
        CONTENT "${Gnuradio_VERSION_MAJOR}.${Gnuradio_VERSION_MINOR}.${Gnuradio_VERSION_PATCH}")
endif()

include(cmake/Install.cmake)
