netlift_tests(kernels USES kernels ops)
