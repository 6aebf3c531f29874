find_package(nlohmann_json 3.11 CONFIG REQUIRED)
netlift_tests(convert USES api io LIBRARIES nlohmann_json::nlohmann_json)
target_sources(convert_tests PRIVATE ../../api/cases.cpp)
