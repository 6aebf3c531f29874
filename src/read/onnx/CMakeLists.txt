find_package(nlohmann_json 3.11 CONFIG REQUIRED)

netlift_room(onnx USES eval files LIBRARIES nlohmann_json::nlohmann_json)
netlift_schema(netlift_onnx onnx)
