find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

netlift_room(USES base read/keras model
             LIBRARIES nlohmann_json::nlohmann_json OpenSSL::Crypto)

foreach(script sqlite_1 sqlite_2 postgres_1 postgres_2)
  file(READ ${script}.sql ${script})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script}.sql)
endforeach()
configure_file(migrations.h.in generated/tools/store/catalog/migrations.h @ONLY)
target_include_directories(netlift_tools_store_catalog PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
