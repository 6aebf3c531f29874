netlift_room(USES base graph read/common read/keras read/tensorflow read/paddle read/caffe2
                  read/onnx)
