netlift_room(USES base tensor)
