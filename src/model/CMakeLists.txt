find_package(nlohmann_json 3.11 CONFIG REQUIRED)

netlift_room(USES base tensor graph ops eval compose passes read/detect runtime backends/cpu
             HEADERS latency_prediction.h model.h session.h
             LIBRARIES nlohmann_json::nlohmann_json)
# The JSON library is slow to compile, so it is kept out of the room's unity file.
set_source_files_properties(description.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
