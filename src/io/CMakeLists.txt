find_package(Iconv REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)

netlift_room(USES base tensor
             LIBRARIES Iconv::Iconv JPEG::JPEG PNG::PNG nlohmann_json::nlohmann_json
                       PkgConfig::libzip)
