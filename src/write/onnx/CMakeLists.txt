netlift_room(USES base tensor graph ops compose read/onnx write/common)
netlift_uses_schema(netlift_write_onnx netlift_read_onnx)
target_compile_definitions(netlift_write_onnx PRIVATE NETLIFT_VERSION="${PROJECT_VERSION}")
