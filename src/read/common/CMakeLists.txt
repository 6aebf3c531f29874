netlift_room(USES base)
