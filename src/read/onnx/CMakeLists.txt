find_package(nlohmann_json 3.11 CONFIG REQUIRED)

netlift_room(USES base tensor graph ops compose read/common read/protobuf
             LIBRARIES nlohmann_json::nlohmann_json)
netlift_schema(netlift_read_onnx onnx)
