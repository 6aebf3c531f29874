find_package(hwy CONFIG REQUIRED)

add_executable(limits limits.cpp)
netlift_configure(limits)
target_include_directories(limits PRIVATE .)
target_compile_definitions(limits PRIVATE $<TARGET_PROPERTY:netlift_backends_cpu_kernels,COMPILE_DEFINITIONS>)
target_link_libraries(limits PRIVATE netlift_backends_cpu_kernels hwy::hwy)
set_target_properties(limits PROPERTIES UNITY_BUILD OFF)

add_executable(time_run time_run.c)
target_link_libraries(time_run PRIVATE netlift::netlift)
