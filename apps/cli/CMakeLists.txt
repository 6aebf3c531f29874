find_package(CLI11 2.1 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(netlift_command ${sources})
netlift_configure(netlift_command)
target_include_directories(netlift_command PRIVATE ${PROJECT_SOURCE_DIR}/apps)
target_link_libraries(netlift_command PRIVATE netlift::netlift netlift_data netlift_clients
                      CLI11::CLI11 fmt::fmt)
set_target_properties(netlift_command PROPERTIES
                      OUTPUT_NAME netlift RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
