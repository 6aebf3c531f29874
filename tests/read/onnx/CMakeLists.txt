netlift_tests(onnx USES read/onnx passes)
