netlift_tests(files USES files)
