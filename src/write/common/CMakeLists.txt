# What the writers share: everything between a graph and a list of the target's own operators.
netlift_room(USES base tensor graph ops compose passes)
