find_package(HDF5 REQUIRED COMPONENTS C HL)

netlift_room(USES base tensor
             LIBRARIES hdf5::hdf5_hl hdf5::hdf5)
