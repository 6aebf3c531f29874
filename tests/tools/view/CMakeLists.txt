netlift_tests(view USES api)
