#include "read/hdf5/writer.h"

#include <hdf5_hl.h>

namespace netlift::test {

Hdf5Writer::Hdf5Writer(const std::string& path)
    : file_(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)),
      with_groups_(H5Pcreate(H5P_LINK_CREATE)) {
  H5Pset_create_intermediate_group(with_groups_, 1);
}

Hdf5Writer::~Hdf5Writer() {
  H5Pclose(with_groups_);
  H5Fclose(file_);
}

void Hdf5Writer::strings(const std::string& path, const std::string& name,
                         const std::vector<std::string>& values) {
  const hid_t group = H5LTpath_valid(file_, path.c_str(), true) > 0
                          ? H5Gopen2(file_, path.c_str(), H5P_DEFAULT)
                          : H5Gcreate2(file_, path.c_str(), with_groups_, H5P_DEFAULT, H5P_DEFAULT);
  std::vector<const char*> pointers;
  pointers.reserve(values.size());
  for (const std::string& value : values) pointers.push_back(value.c_str());
  const hsize_t count = values.size();
  const hid_t type = H5Tcopy(H5T_C_S1);
  H5Tset_size(type, H5T_VARIABLE);
  const hid_t space = H5Screate_simple(1, &count, nullptr);
  const hid_t attribute = H5Acreate2(group, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT);
  if (count > 0) H5Awrite(attribute, type, pointers.data());
  for (const hid_t id : {attribute, space, type, group}) H5Idec_ref(id);
}

void Hdf5Writer::declare(const std::string& path, const Sizes& shape, hid_t storage) {
  const std::vector<hsize_t> sizes(shape.begin(), shape.end());
  const hid_t space = H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr);
  H5Dclose(
      H5Dcreate2(file_, path.c_str(), H5T_NATIVE_FLOAT, space, with_groups_, storage, H5P_DEFAULT));
  H5Sclose(space);
}

void Hdf5Writer::array(const std::string& path, const Tensor& values) {
  declare(path, values.shape());
  const hid_t dataset = H5Dopen2(file_, path.c_str(), H5P_DEFAULT);
  H5Dwrite(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.bytes().data());
  H5Dclose(dataset);
}

}  // namespace netlift::test
