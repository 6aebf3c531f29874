netlift_tests(kernels USES backends/cpu/kernels compose)
