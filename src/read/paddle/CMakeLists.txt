find_package(nlohmann_json 3.11 CONFIG REQUIRED)

netlift_room(paddle USES eval files oplist LIBRARIES nlohmann_json::nlohmann_json)
netlift_schema(netlift_paddle paddle)
