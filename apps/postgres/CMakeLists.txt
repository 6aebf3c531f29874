find_program(PG_CONFIG pg_config REQUIRED DOC "The pg_config of the server to build for")
foreach(setting includedir-server pkglibdir sharedir)
  execute_process(COMMAND ${PG_CONFIG} --${setting} OUTPUT_VARIABLE postgres_${setting}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
netlift_plugin(netlift_postgres netlift ${sources})
target_include_directories(netlift_postgres SYSTEM PRIVATE ${postgres_includedir-server})
# The server's headers assume both.
target_compile_options(netlift_postgres PRIVATE -fno-strict-aliasing -fwrapv)

# The extension's script is the store's tables, as the command makes them, and then the functions.
set(tables ${PROJECT_SOURCE_DIR}/src/store/catalog/postgres.sql)
file(READ ${tables} postgres_tables)
file(READ madlib.sql madlib_functions)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tables} madlib.sql)
configure_file(netlift.sql netlift--1.sql @ONLY)

install(TARGETS netlift_postgres DESTINATION ${postgres_pkglibdir} COMPONENT postgres EXCLUDE_FROM_ALL)
install(FILES netlift.control ${CMAKE_CURRENT_BINARY_DIR}/netlift--1.sql
        DESTINATION ${postgres_sharedir}/extension COMPONENT postgres EXCLUDE_FROM_ALL)

# What benchmarks/sql.py compares with.
add_library(netlift_trivial MODULE EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/benchmarks/trivial.c)
target_include_directories(netlift_trivial SYSTEM PRIVATE ${postgres_includedir-server})
set_target_properties(netlift_trivial PROPERTIES PREFIX "" OUTPUT_NAME trivial)
