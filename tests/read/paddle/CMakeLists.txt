netlift_tests(paddle USES paddle passes)
