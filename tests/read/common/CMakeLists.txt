netlift_tests(read_common USES read/common)
