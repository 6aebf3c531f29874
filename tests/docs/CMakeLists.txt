add_executable(list_supported list_supported.cpp)
netlift_configure(list_supported)
target_link_libraries(list_supported PRIVATE
                      netlift_read_caffe2 netlift_read_keras netlift_read_onnx netlift_read_paddle netlift_read_tensorflow)

add_test(NAME docs/SupportedPageIsWhatMakeDocsWrites
         COMMAND sh -c [["$0" | diff - "$1"]] $<TARGET_FILE:list_supported>
                 ${PROJECT_SOURCE_DIR}/docs/supported.md)
