find_package(SQLite3 REQUIRED)

# The store's SQLite client is compiled once more here, because an extension is not linked with
# SQLite: the program that loads it hands over its own functions.
set(client ${PROJECT_SOURCE_DIR}/src/tools/store/clients/sqlite_database)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
netlift_plugin(netlift_sqlite netlift_sqlite ${sources} ${client}.cpp)
set_property(TARGET netlift_sqlite PROPERTY NETLIFT_HEADERS ${client}.h)
netlift_uses(netlift_sqlite base tensor io/json tools/store/catalog tools/store/scoring)
target_include_directories(netlift_sqlite SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
set_target_properties(netlift_sqlite PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # SQLite unloads an extension with its connection, but protobuf keeps pointers into this one.
  target_link_options(netlift_sqlite PRIVATE LINKER:-z,nodelete)
endif()
