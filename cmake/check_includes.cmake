# Fails if a file under `folder`, or one of `headers`, includes a header of the project that is not
# `allowed`. That is a list of folders and single headers, and `root` is the top of the checkout.
#
# Include paths cannot do this job: a room's headers bring in those of the rooms that it uses, so the
# compiler has to see more than the room itself may name.
cmake_minimum_required(VERSION 3.25)

# A file belongs to the nearest folder above it that has a CMakeLists.txt, since rooms may nest.
function(room_of file result)
  cmake_path(GET file PARENT_PATH room)
  while(NOT EXISTS ${room}/CMakeLists.txt AND NOT room STREQUAL root)
    cmake_path(GET room PARENT_PATH room)
  endwhile()
  set(${result} ${room} PARENT_SCOPE)
endfunction()

function(check_include file header)
  cmake_path(GET file PARENT_PATH beside)
  foreach(base ${beside} ${root}/src ${root}/include ${root}/apps ${root}/python)
    cmake_path(SET found NORMALIZE ${base}/${header})
    if(NOT EXISTS ${found} OR IS_DIRECTORY ${found})
      continue()
    endif()
    room_of(${found} room)
    if(room IN_LIST allowed OR found IN_LIST allowed)
      return()
    endif()
    message(SEND_ERROR "${file} includes ${header}, but ${folder}/CMakeLists.txt does not declare "
                       "that header's room")
    return()
  endforeach()
endfunction()

file(GLOB_RECURSE files ${folder}/*.cpp ${folder}/*.h)
foreach(file ${files} ${headers})
  room_of(${file} room)
  if(NOT room STREQUAL folder AND NOT file IN_LIST headers)
    continue()
  endif()
  file(STRINGS ${file} lines REGEX "^ *# *include")
  foreach(line ${lines})
    if(line MATCHES "[\"<]([^\">]+)[\">]")
      check_include(${file} ${CMAKE_MATCH_1})
    endif()
  endforeach()
endforeach()
