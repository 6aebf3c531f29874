find_package(Eigen3 CONFIG REQUIRED)
netlift_room(USES base tensor graph
             LIBRARIES Eigen3::Eigen)
# Whole networks are checked against this code, which is too slow for that when unoptimised.
target_compile_options(netlift_ops PRIVATE $<$<CONFIG:Debug>:-O1>)

# Eigen's templates are slow to compile, and more so with its own vector code, which small matrices
# do not need. Outside the unity batches they are not compiled again when a neighbour changes.
target_compile_definitions(netlift_ops PRIVATE EIGEN_DONT_VECTORIZE)
set_source_files_properties(linear_algebra.cpp special.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
