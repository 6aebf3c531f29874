netlift_tests(pipeline USES pipeline/predict)
target_compile_definitions(pipeline_tests PRIVATE NETLIFT_DEMO="${PROJECT_SOURCE_DIR}/examples/demo")
