netlift_tests(compose USES compose)
