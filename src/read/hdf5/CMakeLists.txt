find_package(HDF5 REQUIRED COMPONENTS C)

netlift_room(USES base tensor graph
             LIBRARIES hdf5::hdf5)
