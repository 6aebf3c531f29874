# The shared libraries, and what `cmake --install` puts in place.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Until 1.0 a minor release may change the ABI.
set(abi_version ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
include(${CMAKE_CURRENT_LIST_DIR}/exports.cmake)

# Its paths are relative to itself, since `cmake --install --prefix` comes after configuring.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE includes_from_libraries)

# netlift_shared_library(<file name> <name after netlift::> <room's target without netlift_>...)
# Builds and installs the target <file name>_shared, from all the code of these rooms.
function(netlift_shared_library file name)
  set(target ${file}_shared)
  add_library(${target} SHARED)
  foreach(room ${ARGN})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:netlift_${room}>)
  endforeach()
  target_compile_features(${target} INTERFACE cxx_std_20)
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} EXPORT_NAME ${name}
                        LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION} SOVERSION ${abi_version})
  if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    target_link_options(${target} PRIVATE "LINKER:--version-script=${exports_map}")
    set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports_map})
  endif()
  install(TARGETS ${target} EXPORT netlift)

  string(REPLACE _ - package ${file})
  configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# These rooms define all that the headers declare. Of the others it takes what those need.
netlift_shared_library(netlift netlift
                       base tensor model tools_convert tools_latency tools_train tools_view api)
target_link_libraries(netlift_shared PRIVATE netlift_api)

if(TARGET netlift_io)
  netlift_shared_library(netlift_io io
                         io_json io_common io_tables io pipeline_common pipeline_predict
                         pipeline_c_api)
  # Not the rooms' own targets, which would bring in a second copy of base.
  find_package(Iconv REQUIRED)
  target_link_libraries(netlift_io_shared PUBLIC netlift_shared
                        PRIVATE Iconv::Iconv JPEG::JPEG PNG::PNG PkgConfig::libzip)
  # A program that uses only netlift::io has no run path that would lead this one to libnetlift.so.
  set_target_properties(netlift_io_shared PROPERTIES INSTALL_RPATH $ORIGIN)
  # A sanitizer's runtime is linked into the program, so its symbols stay undefined in a library.
  if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize"
     AND NOT NETLIFT_BUILD_FUZZER)
    target_link_options(netlift_io_shared PRIVATE "LINKER:--no-undefined")
  endif()
endif()

install(DIRECTORY include/netlift TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
if(NETLIFT_BUILD_COMMAND)
  install(TARGETS netlift_command)
endif()

if(NETLIFT_BUILD_SQLITE)
  install(TARGETS netlift_sqlite DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/netlift)
install(EXPORT netlift FILE netlift-targets.cmake NAMESPACE netlift:: DESTINATION ${package_folder})
write_basic_package_version_file(netlift-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/netlift-config.cmake ${PROJECT_BINARY_DIR}/netlift-config-version.cmake
        DESTINATION ${package_folder})
