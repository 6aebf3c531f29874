netlift_tests(caffe2 USES caffe2 passes)
