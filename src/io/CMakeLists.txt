netlift_room(USES base tensor io/json io/common io/tables
             HEADERS picture.h
             LIBRARIES JPEG::JPEG PNG::PNG PkgConfig::libzip)
