#pragma once

#include <hdf5.h>

#include <string>
#include <vector>

#include "support/tensors.h"

namespace netlift::test {

/// An HDF5 file that is open for writing until the end of the scope.
class Hdf5Writer {
 public:
  explicit Hdf5Writer(const std::string& path);
  Hdf5Writer(const Hdf5Writer&) = delete;
  ~Hdf5Writer();

  hid_t file() const { return file_; }
  /// `strings` writes an attribute and `array` a dataset. Both create any missing groups in `path`.
  void strings(const std::string& path, const std::string& name,
               const std::vector<std::string>& values);
  void array(const std::string& path, const Tensor& values);
  /// Creates a float dataset without writing its values.
  void declare(const std::string& path, const Sizes& shape, hid_t storage = H5P_DEFAULT);

 private:
  hid_t file_;
  hid_t with_groups_;
};

}  // namespace netlift::test
