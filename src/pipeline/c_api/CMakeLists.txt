netlift_room(USES api pipeline/predict
             HEADERS c_io.h)
# This room links all the others of netlift::io, and as the installed target does, netlift::netlift.
add_library(netlift::io ALIAS netlift_pipeline_c_api)
