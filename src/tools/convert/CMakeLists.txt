netlift_room(USES base tensor graph ops write/common write/onnx write/paddle model
             HEADERS convert.h)
