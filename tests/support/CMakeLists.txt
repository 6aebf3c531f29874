add_library(netlift_test_support STATIC tensors.cpp)
netlift_configure(netlift_test_support)
target_include_directories(netlift_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(netlift_test_support PUBLIC
                           NETLIFT_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
target_link_libraries(netlift_test_support PUBLIC netlift_tensor GTest::gmock GTest::gtest_main)

# It replaces operator new, so only the suites that count allocations link it.
add_library(netlift_test_allocations OBJECT allocations.cpp)
netlift_configure(netlift_test_allocations)
target_include_directories(netlift_test_allocations PUBLIC ${PROJECT_SOURCE_DIR}/tests)

# Reads the cases in tests/fixtures. The cross-compiled tests have no io room and need no cases.
if(TARGET netlift_io)
  find_package(nlohmann_json 3.11 CONFIG REQUIRED)
  add_library(netlift_test_cases STATIC cases.cpp)
  netlift_configure(netlift_test_cases)
  target_compile_options(netlift_test_cases PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)
  target_link_libraries(netlift_test_cases PUBLIC netlift_api netlift_io netlift_test_support
                                           PRIVATE nlohmann_json::nlohmann_json)
endif()
