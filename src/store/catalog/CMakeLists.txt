find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

netlift_room(catalog USES api LIBRARIES nlohmann_json::nlohmann_json OpenSSL::Crypto)

file(READ sqlite.sql sqlite_tables)
file(READ postgres.sql postgres_tables)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sqlite.sql postgres.sql)
configure_file(tables.h.in generated/store/catalog/tables.h @ONLY)
target_include_directories(netlift_catalog PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
