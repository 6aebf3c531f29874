netlift_room(USES base tensor graph ops eval passes backends/cpu/kernels)
