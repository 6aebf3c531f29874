netlift_room(onnx_writer USES writing onnx)
netlift_uses_schema(netlift_onnx_writer netlift_onnx)
target_compile_definitions(netlift_onnx_writer PRIVATE NETLIFT_VERSION="${PROJECT_VERSION}")
