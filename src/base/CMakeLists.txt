# libzip's own CMake package fails unless its command-line tools are installed too.
find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET GLOBAL libzip)

netlift_room(HEADERS error.h export.h files.h limits.h version.h
             LIBRARIES PkgConfig::libzip)
set_source_files_properties(version.cpp PROPERTIES
                            COMPILE_DEFINITIONS NETLIFT_VERSION="${PROJECT_VERSION}")
