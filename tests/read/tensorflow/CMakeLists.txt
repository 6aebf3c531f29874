netlift_tests(tensorflow USES read/tensorflow passes)
