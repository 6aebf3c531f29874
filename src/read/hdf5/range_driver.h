#pragma once

#include <hdf5.h>

#include <exception>

#include "base/files/file_range.h"

namespace netlift::hdf5 {

/// A read-only virtual file driver, through which libhdf5 reads a FileRange. The library's own
/// drivers open a file by name, which may lead to a newer file than the one that netlift holds, and
/// cannot read an HDF5 file that lies inside a zip archive.
///
/// The caller must hold the lock on libhdf5, and close the file before the driver is destroyed.
class RangeDriver {
 public:
  explicit RangeDriver(const files::FileRange& range);
  RangeDriver(const RangeDriver&) = delete;
  RangeDriver& operator=(const RangeDriver&) = delete;
  ~RangeDriver();

  /// Opens the range. Like H5Fopen, it returns a negative number on failure.
  hid_t open();

  /// Throws the error of a failed read, if there was one. libhdf5 would report it only as damage.
  void rethrow_read_error() const;

 private:
  struct File;

  const files::FileRange& range_;
  std::exception_ptr read_error_;
  hid_t driver_;
  hid_t access_;
};

}  // namespace netlift::hdf5
