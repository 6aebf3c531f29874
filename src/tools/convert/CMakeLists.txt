netlift_room(USES base tensor graph ops write/common write/onnx model
             HEADERS convert.h)
