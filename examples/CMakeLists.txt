# A project of its own: cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=WHERE_NETLIFT_IS
cmake_minimum_required(VERSION 3.25)
project(netlift_examples LANGUAGES C CXX)

if(NOT TARGET netlift::netlift)
  find_package(netlift 0.1 REQUIRED)
endif()

add_executable(classify classify.cpp)
target_link_libraries(classify PRIVATE netlift::io)

add_executable(classify_in_c classify.c)
target_link_libraries(classify_in_c PRIVATE netlift::io)

add_executable(stream stream.cpp)
target_link_libraries(stream PRIVATE netlift::netlift)

# The figures are Keras's own: the script beside each model prints them.
enable_testing()
set(model_and_picture ${PROJECT_SOURCE_DIR}/demo/digits.keras ${PROJECT_SOURCE_DIR}/demo/seven.png)
add_test(NAME examples/classify COMMAND classify ${model_and_picture})
add_test(NAME examples/classify_in_c COMMAND classify_in_c ${model_and_picture})
set_tests_properties(examples/classify examples/classify_in_c PROPERTIES
                     PASS_REGULAR_EXPRESSION "^digit 7, with probability 0\\.9998\n$")
add_test(NAME examples/stream COMMAND stream ${PROJECT_SOURCE_DIR}/denoiser/denoiser.keras)
set_tests_properties(examples/stream PROPERTIES PASS_REGULAR_EXPRESSION "^noise: 0\\.2899 before, 0\\.0916 after\n$")
