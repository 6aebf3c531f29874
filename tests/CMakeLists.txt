find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# Each folder tests the room of the same name, and `support` holds what they share. The project under
# `packaging` is built on its own.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
list(FILTER suites EXCLUDE REGEX "/packaging/")
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
