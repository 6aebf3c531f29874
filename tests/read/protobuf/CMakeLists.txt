netlift_tests(protobuf USES read/protobuf)
netlift_schema(protobuf_tests sample)
