# The library itself needs none of this.
if(NOT NETLIFT_BUILD_COMMAND AND NOT NETLIFT_BUILD_PYTHON AND NOT NETLIFT_BUILD_SQLITE
   AND NOT NETLIFT_BUILD_POSTGRES AND NOT NETLIFT_BUILD_TESTS)
  return()
endif()

add_subdirectory(catalog)
add_subdirectory(scoring)
if(NETLIFT_BUILD_COMMAND OR NETLIFT_BUILD_TESTS)
  add_subdirectory(clients)
endif()
