find_package(SQLite3 REQUIRED)

netlift_plugin(netlift_sqlite netlift_sqlite blobs.cpp extension.cpp layers.cpp predict.cpp
               ${PROJECT_SOURCE_DIR}/src/store/clients/sqlite_database.cpp)
# It is not linked with SQLite: the program that loads it hands over its own.
target_include_directories(netlift_sqlite SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
set_target_properties(netlift_sqlite PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # SQLite unloads an extension with its connection, but protobuf keeps pointers into this one.
  target_link_options(netlift_sqlite PRIVATE LINKER:-z,nodelete)
endif()
