find_package(CLI11 2.1 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(netlift_command ${sources})
netlift_configure(netlift_command)
target_include_directories(netlift_command PRIVATE ${PROJECT_SOURCE_DIR}/apps)
netlift_uses(netlift_command base tensor read/onnx model tools/convert tools/latency tools/train
                             tools/view io/json io/common pipeline/common io pipeline/predict
                             tools/store/catalog pipeline/dataset tools/store/clients)
target_link_libraries(netlift_command PRIVATE CLI11::CLI11 fmt::fmt)
set_target_properties(netlift_command PROPERTIES
                      OUTPUT_NAME netlift RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
