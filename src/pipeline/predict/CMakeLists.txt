netlift_room(USES base tensor graph model io/json io/common io/tables pipeline/common io
             HEADERS predict.h predict_options.h source.h)
# As the installed target does, netlift::io brings in all of netlift::netlift.
target_link_libraries(netlift_pipeline_predict INTERFACE netlift_api)
