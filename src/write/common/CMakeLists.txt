# What the writers share: everything between a graph and a list of the target's own operators.
netlift_room(writing USES passes)
