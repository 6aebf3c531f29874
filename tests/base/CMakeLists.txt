netlift_tests(base USES base)
