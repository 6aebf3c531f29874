find_package(nlohmann_json 3.11 CONFIG REQUIRED)
netlift_tests(api USES api io test_allocations LIBRARIES nlohmann_json::nlohmann_json PkgConfig::libzip)
