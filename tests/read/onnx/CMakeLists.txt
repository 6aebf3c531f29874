netlift_tests(onnx USES onnx passes)
