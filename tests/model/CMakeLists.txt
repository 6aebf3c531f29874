netlift_tests(model USES api test_allocations test_cases LIBRARIES PkgConfig::libzip)
