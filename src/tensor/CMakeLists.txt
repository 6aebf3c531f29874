netlift_room(USES base
             HEADERS custom_layer.h dtype.h layer.h options.h results.h tensor.h)
target_compile_options(netlift_tensor PRIVATE $<$<CONFIG:Debug>:-O1>)
