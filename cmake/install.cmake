# The shared library, and what `cmake --install` puts in place.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# These rooms define all that the headers declare. Of the others it takes what those need.
add_library(netlift_shared SHARED)
foreach(room base tensor model tools_convert tools_latency tools_train tools_view api)
  target_sources(netlift_shared PRIVATE $<TARGET_OBJECTS:netlift_${room}>)
endforeach()
target_link_libraries(netlift_shared PRIVATE netlift_api)
target_compile_features(netlift_shared INTERFACE cxx_std_20)
target_include_directories(netlift_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# Until 1.0 a minor release may change the ABI.
set_target_properties(netlift_shared PROPERTIES
                      OUTPUT_NAME netlift EXPORT_NAME netlift LINKER_LANGUAGE CXX
                      VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
  target_link_options(netlift_shared PRIVATE "LINKER:--version-script=${exports}")
  set_target_properties(netlift_shared PROPERTIES LINK_DEPENDS ${exports})
endif()

install(TARGETS netlift_shared EXPORT netlift)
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

# Its paths are relative to itself, since `cmake --install --prefix` comes after configuring.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE includes_from_libraries)
configure_file(cmake/netlift.pc.in netlift.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/netlift.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
