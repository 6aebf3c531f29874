netlift_tests(train USES api tools/train io)
target_compile_definitions(train_tests PRIVATE NETLIFT_DEMO="${PROJECT_SOURCE_DIR}/examples/demo")
