netlift_room(USES base tensor graph ops passes runtime backends/cpu/kernels)
