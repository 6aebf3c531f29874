netlift_tests(paddle USES read/paddle passes)
