find_package(Iconv REQUIRED)

netlift_room(USES base
             LIBRARIES Iconv::Iconv)
