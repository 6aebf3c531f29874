netlift_room(USES base tensor passes backends/cpu/kernels model tools/convert tools/latency
                  tools/train tools/view
             HEADERS c.h netlift.h)
add_library(netlift::netlift ALIAS netlift_api)
