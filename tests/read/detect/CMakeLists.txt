netlift_tests(detect USES read/detect)
