netlift_tests(ops USES compose)
