# Writes exports.map, the linker's version script for both shared libraries.
#
# A process must have one copy of base's thread-local state (Budget, Host, ErrorScope,
# OptionSpelling), so libnetlift_io.so holds no copy of the core rooms and calls into libnetlift.so
# instead. The names that it needs for that are exported under a private symbol version, as in
# glibc and Qt. If libnetlift_io.so fails to link, add the missing name here.
set(private_names
    # base
    Budget ErrorScope Host OptionSpelling as_error files option quoted_list suggestion to_string
    with_commas
    # tensor
    ElementReader ElementWriter are_probabilities as_real as_two_classes best_classes
    checked_multiply class_count copy_region element_text product split_at strides_of
    # model
    pixel_scaling_of rows_are_independent rows_are_steps
    # api: the namespace of what the C functions share
    c)

# A version script can export only symbols that the compiler has not hidden. It hides the others
# again, so nothing is ever interposed and the compiler may still inline them.
foreach(room netlift_base netlift_tensor netlift_model netlift_api)
  set_target_properties(${room} PROPERTIES CXX_VISIBILITY_PRESET default)
  target_compile_options(${room} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
endforeach()

# The public names are the classes and functions that the headers mark with NETLIFT_API.
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/netlift/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
set(public_names "")
foreach(header ${headers})
  file(READ ${header} content)
  string(REGEX MATCHALL "(class|struct) NETLIFT_API [A-Za-z0-9]+|\nNETLIFT_API [^(]+" marked "${content}")
  list(TRANSFORM marked REPLACE "^.*[^A-Za-z0-9_]" "")
  list(APPEND public_names ${marked})
endforeach()
list(FILTER public_names EXCLUDE REGEX "^netlift_")
list(REMOVE_DUPLICATES public_names)

# The mangled names of netlift::NAME: its functions, its const members, and its type and vtable.
foreach(group public private)
  set(${group}_patterns "")
  foreach(name ${${group}_names})
    string(LENGTH ${name} length)
    set(path 7netlift${length}${name}*)
    string(APPEND ${group}_patterns "    _ZN${path}; _ZNK${path}; _ZT[ISV]N${path};\n")
  endforeach()
endforeach()

set(exports_map ${PROJECT_BINARY_DIR}/exports.map)
configure_file(${CMAKE_CURRENT_LIST_DIR}/exports.map.in ${exports_map} @ONLY)
