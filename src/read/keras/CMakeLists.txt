find_package(nlohmann_json 3.11 CONFIG REQUIRED)

netlift_room(USES base tensor graph ops compose read/common read/hdf5
             LIBRARIES nlohmann_json::nlohmann_json)
