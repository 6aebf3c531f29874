netlift_tests(tensorflow USES tensorflow passes)
