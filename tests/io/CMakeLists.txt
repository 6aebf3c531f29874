netlift_tests(io USES io)
target_compile_definitions(io_tests PRIVATE NETLIFT_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
