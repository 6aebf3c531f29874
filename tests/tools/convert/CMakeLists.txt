find_package(nlohmann_json 3.11 CONFIG REQUIRED)
netlift_tests(convert USES api io test_cases LIBRARIES nlohmann_json::nlohmann_json)
