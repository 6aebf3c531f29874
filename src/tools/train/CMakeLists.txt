netlift_room(train USES kernels ops)
