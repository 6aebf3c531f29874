# libzip's own CMake package fails unless its command-line tools are installed too.
find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET GLOBAL libzip)

netlift_room(files USES tensor LIBRARIES PkgConfig::libzip)
