netlift_tests(caffe2 USES read/caffe2 passes)
