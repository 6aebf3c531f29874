find_package(nlohmann_json 3.11 CONFIG REQUIRED)

netlift_room(USES base tensor model io/json pipeline/common tools/store/catalog
             LIBRARIES nlohmann_json::nlohmann_json)
