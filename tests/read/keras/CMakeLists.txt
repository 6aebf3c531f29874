find_package(HDF5 REQUIRED COMPONENTS C HL)
netlift_tests(keras USES read/keras compose LIBRARIES hdf5::hdf5_hl hdf5::hdf5)
target_sources(keras_tests PRIVATE ../hdf5/writer.cpp)
