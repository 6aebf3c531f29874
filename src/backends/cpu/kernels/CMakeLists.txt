find_package(Eigen3 CONFIG REQUIRED)
find_package(hwy 1.0.3 CONFIG REQUIRED)
find_package(Threads REQUIRED)
netlift_room(USES base tensor
             LIBRARIES Eigen3::Eigen hwy::hwy Threads::Threads)

# Each target is one more compilation of every kernel, and the others would be no faster.
set(targets "HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR")
if(hwy_VERSION VERSION_GREATER_EQUAL 1.0.4)
  string(APPEND targets "|HWY_NEON_WITHOUT_AES")
endif()
target_compile_definitions(netlift_backends_cpu_kernels PRIVATE "HWY_DISABLED_TARGETS=(~(${targets}))")

# Unoptimised, every vector operation is a call and the tests take minutes.
target_compile_options(netlift_backends_cpu_kernels PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O2>)

# These are plain loops that the compiler vectorises, which GCC does not do at -O2.
set_source_files_properties(array_functions.cpp copy.cpp scan.cpp PROPERTIES
                            COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-O3>)

# Eigen's FFT has no use for Eigen's vector code, which is slow to compile.
set_source_files_properties(fourier.cpp PROPERTIES COMPILE_DEFINITIONS EIGEN_DONT_VECTORIZE)

# AddressSanitizer checks each access. With UBSan's checks of the same pointers, Clang takes five
# times as long over a kernel.
if(NETLIFT_BUILD_FUZZER)
  target_compile_options(netlift_backends_cpu_kernels PRIVATE -fno-sanitize-address-use-after-scope
                         -fno-sanitize=null,alignment,vptr,function,pointer-overflow)
endif()

# Highway includes each file once more for every target.
set_target_properties(netlift_backends_cpu_kernels PROPERTIES UNITY_BUILD OFF)
