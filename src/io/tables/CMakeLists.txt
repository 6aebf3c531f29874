netlift_room(USES base tensor io/json io/common
             HEADERS table.h)
