# Protobuf 22 and later need their own package file, which names Abseil. Debian 12 has none.
find_package(Protobuf CONFIG QUIET GLOBAL)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED GLOBAL)
endif()

netlift_room(USES base tensor
             LIBRARIES protobuf::libprotobuf)

# netlift_schema(<target> <name>)
# Compiles <name>.proto, in the current folder, into <target>, which includes it as
# "netlift/<name>.pb.h", or as "netlift/<name>.schema.h" to have <name>_schema for parse_file too.
# The classes are lite ones. Full ones enter a registry of the whole process, which aborts it when a
# second copy of netlift is loaded, such as the SQLite extension beside the Python package.
function(netlift_schema target name)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/generated)
  set(stem ${folder}/netlift/${name})
  file(MAKE_DIRECTORY ${folder})
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  add_custom_command(OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.descriptors ${stem}.schema.h
                     COMMAND protobuf::protoc --proto_path=netlift=${CMAKE_CURRENT_SOURCE_DIR}
                             --cpp_out=lite:${folder} --descriptor_set_out=${stem}.descriptors
                             netlift/${name}.proto
                     COMMAND ${CMAKE_COMMAND} -D name=${name} -D stem=${stem} -P ${here}/embed.cmake
                     DEPENDS ${name}.proto ${here}/embed.cmake ${here}/schema.h.in VERBATIM)
  target_sources(${target} PRIVATE ${stem}.pb.cc)
  set_source_files_properties(${stem}.pb.cc PROPERTIES COMPILE_OPTIONS -w SKIP_UNITY_BUILD_INCLUSION ON)
  set_target_properties(${target} PROPERTIES NETLIFT_SCHEMA_FOLDER ${folder})
  netlift_uses_schema(${target} ${target})
endfunction()

# netlift_uses_schema(<target> <owner>)
# Lets <target> include the schema that was compiled into <owner>.
function(netlift_uses_schema target owner)
  target_include_directories(${target} SYSTEM PRIVATE
                             $<TARGET_PROPERTY:${owner},NETLIFT_SCHEMA_FOLDER>)
  target_link_libraries(${target} PRIVATE netlift_read_protobuf protobuf::libprotobuf)
endfunction()
