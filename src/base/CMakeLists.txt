# libzip's own CMake package fails unless its command-line tools are installed too.
find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET GLOBAL libzip)
# xxHash is used as a header alone.
find_path(xxHash_INCLUDE_DIR xxhash.h REQUIRED)

netlift_room(HEADERS error.h export.h files.h limits.h version.h
             LIBRARIES PkgConfig::libzip)
target_include_directories(netlift_base SYSTEM PRIVATE ${xxHash_INCLUDE_DIR})
# It hashes every byte of a model, which is too slow unoptimised.
set_source_files_properties(files/checked_file.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Debug>:-O2>)
set_source_files_properties(version.cpp PROPERTIES
                            COMPILE_DEFINITIONS NETLIFT_VERSION="${PROJECT_VERSION}")
