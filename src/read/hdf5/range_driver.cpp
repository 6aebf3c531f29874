#include "read/hdf5/range_driver.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <new>
#include <span>

namespace netlift::hdf5 {

// An open file, and the callbacks that libhdf5 makes on it.
struct RangeDriver::File : H5FD_t {
  // What the file access properties carry to `open`.
  struct Settings {
    RangeDriver* driver;
  };

  static H5FD_class_t callbacks() {
    H5FD_class_t result{};
#ifdef H5FD_CLASS_VERSION
    result.version = H5FD_CLASS_VERSION;
    result.value = H5_VFD_RESERVED;  // The first of the numbers that are for private drivers.
#endif
    result.name = "netlift";
    result.maxaddr = std::numeric_limits<std::int64_t>::max();
    result.fc_degree = H5F_CLOSE_WEAK;
    result.fapl_size = sizeof(Settings);
    result.open = [](const char*, unsigned, hid_t access, haddr_t) -> H5FD_t* {
      const auto* settings = static_cast<const Settings*>(H5Pget_driver_info(access));
      return new (std::nothrow) File{{}, settings->driver};
    };
    result.close = [](H5FD_t* file) {
      delete static_cast<File*>(file);
      return 0;
    };
    result.get_eof = [](const H5FD_t* file, H5FD_mem_t) -> haddr_t {
      return static_cast<const File*>(file)->driver->range_.size();
    };
    result.get_eoa = [](const H5FD_t* file, H5FD_mem_t) {
      return static_cast<const File*>(file)->end_of_addresses;
    };
    result.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
      static_cast<File*>(file)->end_of_addresses = end;
      return 0;
    };
    result.read = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t at, std::size_t size, void* bytes) {
      return static_cast<File*>(file)->read(at, {static_cast<std::byte*>(bytes), size});
    };
    result.write = [](H5FD_t*, H5FD_mem_t, hid_t, haddr_t, std::size_t, const void*) { return -1; };
    return result;
  }

  // libhdf5 reads ahead, and expects zeros past the end. No exception may pass through it.
  herr_t read(std::uint64_t offset, std::span<std::byte> bytes) const try {
    const files::FileRange& range = driver->range_;
    offset = std::min(offset, range.size());
    const std::uint64_t present = std::min<std::uint64_t>(bytes.size(), range.size() - offset);
    range.read(offset, bytes.first(present));
    std::ranges::fill(bytes.subspan(present), std::byte{0});
    return 0;
  } catch (...) {
    driver->read_error_ = std::current_exception();
    return -1;
  }

  RangeDriver* driver;
  haddr_t end_of_addresses = 0;
};

// The driver is registered anew each time, because the host may shut libhdf5 down between two
// loads, or unload netlift before libhdf5.
RangeDriver::RangeDriver(const files::FileRange& range) : range_(range) {
  const H5FD_class_t callbacks = File::callbacks();
  driver_ = H5FDregister(&callbacks);
  access_ = H5Pcreate(H5P_FILE_ACCESS);
}

RangeDriver::~RangeDriver() {
  H5Pclose(access_);
  H5FDunregister(driver_);
}

hid_t RangeDriver::open() {
  const File::Settings settings{this};
  if (H5Pset_driver(access_, driver_, &settings) < 0) return H5I_INVALID_HID;
  return H5Fopen("the model's file", H5F_ACC_RDONLY, access_);
}

void RangeDriver::rethrow_read_error() const {
  if (read_error_) std::rethrow_exception(read_error_);
}

}  // namespace netlift::hdf5
