netlift_tests(json USES io/json)
