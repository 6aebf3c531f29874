netlift_tests(runtime USES backends/cpu test_allocations)
