netlift_tests(graph USES compose)
