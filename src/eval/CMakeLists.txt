netlift_room(USES base graph ops)
