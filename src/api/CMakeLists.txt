find_package(nlohmann_json 3.11 CONFIG REQUIRED)

netlift_room(api USES runtime latency train report files keras tensorflow onnx paddle caffe2
                  onnx_writer paddle_writer
             LIBRARIES nlohmann_json::nlohmann_json)
add_library(netlift::netlift ALIAS netlift_api)
set_source_files_properties(version.cpp PROPERTIES
                            COMPILE_DEFINITIONS NETLIFT_VERSION="${PROJECT_VERSION}")
# The JSON library is slow to compile, and this spares the rest of the room.
set_source_files_properties(description.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
