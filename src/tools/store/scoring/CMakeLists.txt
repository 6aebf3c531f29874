find_package(nlohmann_json 3.11 CONFIG REQUIRED)

netlift_room(USES base tensor model tools/store/catalog
             LIBRARIES nlohmann_json::nlohmann_json)
