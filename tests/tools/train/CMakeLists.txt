netlift_tests(train USES api train data)
target_compile_definitions(train_tests PRIVATE NETLIFT_DEMO="${PROJECT_SOURCE_DIR}/examples/demo")
