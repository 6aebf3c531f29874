netlift_room(USES base tensor graph ops)
