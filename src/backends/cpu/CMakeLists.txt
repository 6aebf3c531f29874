netlift_room(USES base tensor runtime backends/cpu/kernels backends/cpu/steps)
