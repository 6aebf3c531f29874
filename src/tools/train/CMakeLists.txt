netlift_room(USES base tensor graph ops compose backends/cpu/kernels model
             HEADERS dense.h train.h train_options.h)
