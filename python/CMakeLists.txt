find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# The module holds the library, and exports nothing of it that could meet another copy.
file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(netlift_python NOMINSIZE NOSTRIP PROTECT_STACK NB_SUPPRESS_WARNINGS
                    NB_DOMAIN netlift ${sources})
netlift_configure(netlift_python)
target_include_directories(netlift_python PRIVATE .)
# Debian's python3-numpy puts the headers of NumPy 1 among Python's own.
target_include_directories(netlift_python SYSTEM BEFORE PRIVATE ${Python_NumPy_INCLUDE_DIRS})
netlift_uses(netlift_python base tensor passes model tools/convert tools/latency tools/train
                            tools/view api pipeline/predict tools/store/catalog)
target_link_libraries(netlift_python PRIVATE Python::NumPy)
target_link_options(netlift_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)

# PYTHONPATH=BUILD/python-package imports the package as it lies in the checkout.
set(package ${PROJECT_BINARY_DIR}/python-package/netlift)
set_target_properties(netlift_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS netlift/*.py)
foreach(module ${modules})
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS netlift_python DESTINATION netlift COMPONENT python)
  install(TARGETS netlift_command DESTINATION netlift/bin COMPONENT python)
  install(FILES _netlift_command.py DESTINATION . COMPONENT python)
endif()
