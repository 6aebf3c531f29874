# It needs no picture codec, so that a database's extension can link it.
netlift_room(USES base tensor graph model io/json io/common io/tables)
