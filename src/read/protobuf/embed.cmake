# cmake -D name=NAME -D stem=STEM -P embed.cmake writes STEM.schema.h from STEM.descriptors.
file(READ ${stem}.descriptors digits HEX)
string(LENGTH ${digits} size)
math(EXPR size "${size} / 2")
string(REGEX REPLACE ".." "\\\\x\\0" bytes ${digits})
file(READ ${CMAKE_CURRENT_LIST_DIR}/schema.h.in header)
string(CONFIGURE "${header}" header @ONLY)
file(WRITE ${stem}.schema.h "${header}")
