netlift_tests(api USES api io test_cases test_allocations)
