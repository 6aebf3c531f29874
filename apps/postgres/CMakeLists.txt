find_program(PG_CONFIG pg_config REQUIRED DOC "The pg_config of the server to build for")
foreach(setting includedir-server pkglibdir sharedir)
  execute_process(COMMAND ${PG_CONFIG} --${setting} OUTPUT_VARIABLE postgres_${setting}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
netlift_plugin(netlift_postgres netlift ${sources})
netlift_uses(netlift_postgres base tensor tools/store/catalog tools/store/scoring)
target_include_directories(netlift_postgres SYSTEM PRIVATE ${postgres_includedir-server})
# PostgreSQL is compiled with these options, and the code in its headers relies on them.
target_compile_options(netlift_postgres PRIVATE -fno-strict-aliasing -fwrapv)

# The scripts hold the store's migrations, as the command runs them. A released script stays as it is:
# a change is a further netlift--N--M.sql, which fresh databases run too.
set(catalog ${PROJECT_SOURCE_DIR}/src/tools/store/catalog)
foreach(part ${catalog}/postgres_1.sql ${catalog}/postgres_2.sql madlib.sql)
  cmake_path(GET part STEM name)
  file(READ ${part} ${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${part})
endforeach()
file(GLOB scripts RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS netlift--*.sql)
foreach(script ${scripts})
  configure_file(${script} ${script} @ONLY)
endforeach()
list(TRANSFORM scripts PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)

install(TARGETS netlift_postgres DESTINATION ${postgres_pkglibdir} COMPONENT postgres EXCLUDE_FROM_ALL)
install(FILES netlift.control ${scripts}
        DESTINATION ${postgres_sharedir}/extension COMPONENT postgres EXCLUDE_FROM_ALL)

# The trivial C function that benchmarks/sql.py times netlift against.
add_library(netlift_trivial MODULE EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/benchmarks/trivial.c)
target_include_directories(netlift_trivial SYSTEM PRIVATE ${postgres_includedir-server})
set_target_properties(netlift_trivial PROPERTIES PREFIX "" OUTPUT_NAME trivial)
