find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)

netlift_room(USES base tools/store/catalog
             LIBRARIES PostgreSQL::PostgreSQL SQLite::SQLite3)
# SQLITE_CORE makes sqlite3ext.h call the linked SQLite directly. The extension compiles the same
# client without it, and calls the SQLite of the program that loaded it.
target_compile_definitions(netlift_tools_store_clients PRIVATE SQLITE_CORE)
