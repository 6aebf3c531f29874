# The library itself needs none of these.
if(NOT NETLIFT_BUILD_COMMAND AND NOT NETLIFT_BUILD_TESTS)
  return()
endif()

find_package(Iconv REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)

netlift_room(data USES tensor files
             LIBRARIES Iconv::Iconv JPEG::JPEG PNG::PNG nlohmann_json::nlohmann_json
                       PkgConfig::libzip)
