netlift_room(USES base tensor model tools/convert tools/latency tools/train tools/view
             HEADERS c.h netlift.h)
add_library(netlift::netlift ALIAS netlift_api)
