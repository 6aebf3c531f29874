if(NOT NETLIFT_BUILD_COMMAND)
  return()
endif()

find_package(nlohmann_json 3.11 CONFIG REQUIRED)
netlift_tests(cli USES pipeline/predict LIBRARIES nlohmann_json::nlohmann_json)
target_sources(cli_tests PRIVATE ${PROJECT_SOURCE_DIR}/apps/cli/flags.cpp)
target_include_directories(cli_tests PRIVATE ${PROJECT_SOURCE_DIR}/apps)
add_dependencies(cli_tests netlift_command)
target_compile_definitions(cli_tests PRIVATE NETLIFT_COMMAND="$<TARGET_FILE:netlift_command>"
                                             NETLIFT_SOURCES="${PROJECT_SOURCE_DIR}/src"
                                             NETLIFT_DEMO="${PROJECT_SOURCE_DIR}/examples/demo"
                                             NETLIFT_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
