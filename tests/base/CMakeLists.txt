netlift_tests(base USES base read/common)
