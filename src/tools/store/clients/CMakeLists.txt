find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)

netlift_room(USES base tools/store/catalog
             LIBRARIES PostgreSQL::PostgreSQL SQLite::SQLite3)
# Here SQLite is linked, where an extension is handed its functions.
target_compile_definitions(netlift_tools_store_clients PRIVATE SQLITE_CORE)
