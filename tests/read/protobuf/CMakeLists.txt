netlift_tests(protobuf USES protobuf)
netlift_schema(protobuf_tests sample)
