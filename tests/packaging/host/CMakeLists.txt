# A project that takes netlift in with add_subdirectory, and builds it with ThreadSanitizer.
# EXCLUDE_FROM_ALL compiles only the rooms that the chosen programs link.
cmake_minimum_required(VERSION 3.25)
project(host LANGUAGES CXX)
cmake_path(SET tests NORMALIZE ${PROJECT_SOURCE_DIR}/../..)

add_subdirectory(../../.. netlift EXCLUDE_FROM_ALL)

# `make test-threads` runs these two. They link single rooms to keep that build short.
add_executable(eight_threads eight_threads.cpp)
target_link_libraries(eight_threads PRIVATE netlift_model)

find_package(GTest CONFIG REQUIRED)
add_executable(thread_pool_tests ${tests}/backends/cpu/kernels/thread_pool_test.cpp
                                 ${tests}/support/tensors.cpp)
target_include_directories(thread_pool_tests PRIVATE ${netlift_SOURCE_DIR}/src ${tests})
target_link_libraries(thread_pool_tests PRIVATE netlift_backends_cpu_kernels GTest::gmock_main)

# `make test-subproject` runs this one, which links the library as docs/library.md tells users to.
add_executable(classify ${tests}/fixtures/released/6d81564/examples/classify.cpp)
target_link_libraries(classify PRIVATE netlift::netlift)
