netlift_tests(data USES data)
target_compile_definitions(data_tests PRIVATE NETLIFT_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
