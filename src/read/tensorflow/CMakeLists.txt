# Not every build of LevelDB installs a CMake package.
find_path(LevelDB_INCLUDE_DIR leveldb/table.h REQUIRED)
find_library(LevelDB_LIBRARY leveldb REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)

netlift_room(USES base tensor graph ops compose read/common read/protobuf
             LIBRARIES ${LevelDB_LIBRARY} nlohmann_json::nlohmann_json)
target_include_directories(netlift_read_tensorflow SYSTEM PRIVATE ${LevelDB_INCLUDE_DIR})
netlift_schema(netlift_read_tensorflow tensorflow)
# The checksum reads every byte of every weight, which is too slow unoptimised.
set_source_files_properties(file/checksum.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Debug>:-O2>)
set_source_files_properties(file/leveldb_table.cpp PROPERTIES
                            COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-fno-rtti>)
