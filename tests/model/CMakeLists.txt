netlift_tests(model USES api compose test_allocations test_cases LIBRARIES PkgConfig::libzip)
