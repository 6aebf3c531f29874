if(NOT NETLIFT_BUILD_FUZZER)
  return()
endif()

find_package(nlohmann_json 3.11 CONFIG REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(netlift_fuzz ${sources} ../support/cases.cpp)
netlift_configure(netlift_fuzz)
target_include_directories(netlift_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(netlift_fuzz PRIVATE
                           NETLIFT_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures"
                           NETLIFT_SAMPLES="${PROJECT_SOURCE_DIR}/tests/io/samples")
target_link_libraries(netlift_fuzz PRIVATE netlift_model netlift_tools_store_catalog netlift_io
                                           nlohmann_json::nlohmann_json)
target_link_options(netlift_fuzz PRIVATE -fsanitize=fuzzer)

foreach(target keras hdf5 tensorflow onnx paddle caffe2 expression inputs address)
  add_test(NAME fuzz/${target}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE:netlift_fuzz> ${target}
                   ${CMAKE_CURRENT_BINARY_DIR}/short --fresh -seed=1 -runs=150)
endforeach()
