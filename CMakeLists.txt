cmake_minimum_required(VERSION 3.25)
# FindHDF5 needs the C language.
project(netlift VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Runs trained networks from their own files")

option(NETLIFT_BUILD_COMMAND "Build the netlift command" ${PROJECT_IS_TOP_LEVEL})
option(NETLIFT_BUILD_IO "Build netlift::io, if libjpeg and libpng are found" ON)
option(NETLIFT_BUILD_PYTHON "Build the Python package; needs nanobind and NumPy" OFF)
option(NETLIFT_BUILD_SQLITE "Build the SQLite extension" ${PROJECT_IS_TOP_LEVEL})
option(NETLIFT_BUILD_POSTGRES "Build the PostgreSQL extension; needs the server's headers" OFF)
option(NETLIFT_BUILD_TESTS "Build the tests" OFF)
option(NETLIFT_BUILD_FUZZER "Build the fuzz targets with the tests; needs Clang" OFF)
option(NETLIFT_INSTALL "Build the shared libraries, and let them be installed" ${PROJECT_IS_TOP_LEVEL})
option(NETLIFT_WARNINGS_ARE_ERRORS "Fail the build on a compiler warning" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
# Programs that are installed find the libraries that they were linked with.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
endif()

include(cmake/rooms.cmake)

# A room may use only rooms that come before it. docs/architecture.md says what each holds.
set(rooms
    base tensor graph ops eval compose passes
    read/common read/protobuf read/hdf5
    read/keras read/tensorflow read/paddle read/caffe2 read/onnx read/detect
    write/common write/onnx write/paddle
    runtime backends/cpu/kernels backends/cpu/steps backends/cpu model
    tools/convert tools/latency tools/train tools/view api
    io/json io/common io/tables pipeline/common)
# The core library needs none of the rest, nor their dependencies.
if(NETLIFT_BUILD_COMMAND OR NETLIFT_BUILD_TESTS OR NETLIFT_BUILD_PYTHON)
  set(codecs_are REQUIRED)
endif()
if(NETLIFT_BUILD_IO OR codecs_are)
  find_package(JPEG ${codecs_are})
  find_package(PNG ${codecs_are})
  if(JPEG_FOUND AND PNG_FOUND)
    list(APPEND rooms io pipeline/predict pipeline/c_api)
  endif()
endif()
if(NETLIFT_BUILD_COMMAND OR NETLIFT_BUILD_TESTS OR NETLIFT_BUILD_PYTHON OR NETLIFT_BUILD_SQLITE
   OR NETLIFT_BUILD_POSTGRES)
  list(APPEND rooms tools/store/catalog tools/store/scoring)
endif()
if(NETLIFT_BUILD_COMMAND OR NETLIFT_BUILD_TESTS)
  list(APPEND rooms pipeline/dataset tools/store/clients)
endif()
foreach(room ${rooms})
  add_subdirectory(src/${room})
endforeach()

if(NETLIFT_BUILD_COMMAND)
  add_subdirectory(apps/cli)
endif()
if(NETLIFT_BUILD_SQLITE)
  add_subdirectory(apps/sqlite)
endif()
if(NETLIFT_BUILD_POSTGRES)
  add_subdirectory(apps/postgres)
endif()
if(NETLIFT_INSTALL)
  include(cmake/install.cmake)
endif()
if(NETLIFT_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(NETLIFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
