netlift_room(USES base tensor graph ops passes read/paddle write/common)
netlift_uses_schema(netlift_write_paddle netlift_read_paddle)
