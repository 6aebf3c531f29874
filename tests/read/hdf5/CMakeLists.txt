find_package(HDF5 REQUIRED COMPONENTS C HL)
netlift_tests(hdf5 USES read/hdf5 LIBRARIES hdf5::hdf5_hl hdf5::hdf5)
