find_package(Iconv REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)

netlift_room(USES base tensor io/json
             LIBRARIES Iconv::Iconv JPEG::JPEG PNG::PNG PkgConfig::libzip)
