# The kernels, the runtime and their tests alone, which need no format's libraries.
# scripts/test-neon cross-compiles them.
cmake_minimum_required(VERSION 3.25)
project(netlift_neon LANGUAGES CXX)
cmake_path(SET PROJECT_SOURCE_DIR NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../../../..)

set(NETLIFT_WARNINGS_ARE_ERRORS OFF)
include(${PROJECT_SOURCE_DIR}/cmake/rooms.cmake)
find_package(GTest CONFIG REQUIRED)
include(GoogleTest)
foreach(folder src/base src/tensor src/graph src/ops src/eval src/compose src/passes
        src/runtime src/backends/cpu/kernels src/backends/cpu/steps src/backends/cpu
        tests/support tests/backends/cpu/kernels tests/runtime)
  add_subdirectory(${PROJECT_SOURCE_DIR}/${folder} ${folder})
endforeach()
