find_package(nlohmann_json 3.11 CONFIG REQUIRED)

netlift_room(caffe2 USES files oplist LIBRARIES nlohmann_json::nlohmann_json)
netlift_schema(netlift_caffe2 caffe2)
