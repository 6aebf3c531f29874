netlift_tests(latency USES api tools/latency)
target_compile_definitions(latency_tests PRIVATE NETLIFT_DEMO="${PROJECT_SOURCE_DIR}/examples/demo")
