# Gives a target the project's language level and warnings.
function(netlift_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(${target} PROPERTIES
                        COMPILE_WARNING_AS_ERROR ${NETLIFT_WARNINGS_ARE_ERRORS})
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    # Operators are aggregates whose attributes have defaults, and are initialised in part.
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC 12 reports overlaps that cannot happen in std::string's operator+ (GCC bug 105329),
    # and takes a call through a member pointer on a small object for a read of uninitialised memory.
    target_compile_options(${target} PRIVATE -Wno-restrict -Wno-maybe-uninitialized)
  endif()
endfunction()

# netlift_uses(<target> <room>...)
# Links <target> with these rooms, each named by its folder under src/. The build fails if a file
# under the current folder, or in the target's property NETLIFT_HEADERS, includes a header of any
# other room.
function(netlift_uses target)
  set(allowed "")
  foreach(room ${ARGN})
    string(REPLACE / _ used netlift_${room})
    if(NOT TARGET ${used})
      message(FATAL_ERROR "${target} uses ${room}, which is not a room that comes before it")
    endif()
    target_link_libraries(${target} PUBLIC ${used})
    get_property(headers TARGET ${used} PROPERTY NETLIFT_HEADERS)
    list(APPEND allowed ${PROJECT_SOURCE_DIR}/src/${room} ${headers})
  endforeach()
  get_property(headers TARGET ${target} PROPERTY NETLIFT_HEADERS)
  list(APPEND allowed ${CMAKE_CURRENT_SOURCE_DIR} ${headers})

  file(GLOB_RECURSE files CONFIGURE_DEPENDS *.cpp *.h)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_includes.cmake)
  set(stamp ${CMAKE_CURRENT_BINARY_DIR}/includes-checked)
  add_custom_command(OUTPUT ${stamp}
                     COMMAND ${CMAKE_COMMAND} -D root=${PROJECT_SOURCE_DIR}
                             -D folder=${CMAKE_CURRENT_SOURCE_DIR} -D "headers=${headers}"
                             -D "allowed=${allowed}" -P ${script}
                     COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
                     DEPENDS ${files} ${headers} ${script}
                     COMMENT "Checking the includes of ${target}" VERBATIM)
  target_sources(${target} PRIVATE ${stamp})
endfunction()

# netlift_room([USES <room>...] [HEADERS <name>...] [LIBRARIES <target>...])
# Builds every source file under the current folder as one library: src/read/keras gives
# netlift_read_keras. HEADERS are those of include/netlift that belong to this room.
function(netlift_room)
  cmake_parse_arguments(ROOM "" "" "USES;HEADERS;LIBRARIES" ${ARGN})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE / _ name ${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  # A subfolder with a CMakeLists.txt, such as src/io/json, is a room of its own.
  file(GLOB inner_rooms RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  foreach(inner ${inner_rooms})
    cmake_path(GET inner PARENT_PATH inner)
    list(FILTER sources EXCLUDE REGEX "/src/${folder}/${inner}/")
  endforeach()
  add_library(netlift_${name} STATIC ${sources})
  netlift_configure(netlift_${name})
  target_include_directories(netlift_${name} PUBLIC
                             $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  list(TRANSFORM ROOM_HEADERS PREPEND ${PROJECT_SOURCE_DIR}/include/netlift/)
  set_property(TARGET netlift_${name} PROPERTY NETLIFT_HEADERS ${ROOM_HEADERS})
  netlift_uses(netlift_${name} ${ROOM_USES})
  target_link_libraries(netlift_${name} PRIVATE ${ROOM_LIBRARIES})
  # Counters alone guide libFuzzer and cost the tests little. The kernels' loops would teach it
  # nothing.
  if(NETLIFT_BUILD_FUZZER AND NOT name STREQUAL "backends_cpu_kernels")
    target_compile_options(netlift_${name} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
  endif()
endfunction()

# netlift_plugin(<target> <file name> <source>...)
# Builds a module for a database to load. It holds the library, and exports nothing of it.
function(netlift_plugin target name)
  add_library(${target} MODULE ${ARGN})
  netlift_configure(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/apps)
  target_link_options(${target} PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
endfunction()

# netlift_tests(<name> USES <room>... [LIBRARIES <target>...])
# Builds every source file in the current folder as the GoogleTest program <name>_tests.
function(netlift_tests name)
  cmake_parse_arguments(TESTS "" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(TRANSFORM TESTS_USES PREPEND netlift_)
  list(TRANSFORM TESTS_USES REPLACE / _)
  add_executable(${name}_tests ${sources})
  netlift_configure(${name}_tests)
  # Optimising GoogleTest's macros takes far longer than running them.
  target_compile_options(${name}_tests PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)
  target_link_libraries(${name}_tests PRIVATE ${TESTS_USES} ${TESTS_LIBRARIES} netlift_test_support)
  gtest_discover_tests(${name}_tests TEST_PREFIX "${name}/" DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()
