netlift_tests(report USES api)
