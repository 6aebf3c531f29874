netlift_tests(pipeline_c_api USES pipeline/c_api)
