find_package(HDF5 REQUIRED COMPONENTS C HL)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)

netlift_room(keras USES ops files
             LIBRARIES hdf5::hdf5_hl hdf5::hdf5 nlohmann_json::nlohmann_json)
