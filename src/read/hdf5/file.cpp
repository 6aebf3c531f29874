#include "read/hdf5/file.h"

#include <hdf5.h>

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <optional>

#include "base/budget.h"
#include "base/fail.h"
#include "base/host.h"
#include "read/hdf5/filters.h"
#include "read/hdf5/isolation.h"
#include "read/hdf5/range_driver.h"
#include "tensor/extents.h"

namespace netlift::hdf5 {
namespace {

// This limit also stops the walk of a group that contains itself.
constexpr int max_depth = 128;
// Every link takes at least this many bytes of the file. A walk that meets more links than the file
// has room for is in a cycle.
constexpr std::int64_t min_bytes_per_link = 16;

// Held around every use of libhdf5, which may be built without thread safety. It also stops the
// library from printing its errors.
class LibraryLock {
 public:
  LibraryLock() {
    H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  ~LibraryLock() { H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_); }

 private:
  static inline std::mutex mutex;
  std::lock_guard<std::mutex> guard_{mutex};
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

// Returns the result of a libhdf5 call, or throws with the library's innermost error message.
template <class Status>
Status checked(Status status) {
  if (status >= 0) return status;
  std::string cause;
  const auto keep_innermost = [](unsigned, const H5E_error2_t* error, void* result) -> herr_t {
    if (error->desc != nullptr) *static_cast<std::string*>(result) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, keep_innermost, &cause);
  require(!cause.starts_with("bad version number"),
          "the HDF5 data is damaged, or too new for this system's libhdf5 (", cause,
          "); h5py writes an older form unless it is given libver=\"latest\"");
  fail("the HDF5 data is damaged or cut short", cause.empty() ? "" : ": ", cause);
}

// Owns a libhdf5 identifier of any kind.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { H5Idec_ref(id_); }
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

std::vector<std::string> attribute_names(hid_t object) {
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5A_info_t*, void* result) -> herr_t {
    static_cast<std::vector<std::string>*>(result)->emplace_back(name);
    return 0;
  };
  checked(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add, &names));
  return names;
}

struct Link {
  std::string name;
  bool is_hard;
};

std::vector<Link> links_of(hid_t group) {
  std::vector<Link> links;
  const auto add = [](hid_t, const char* name, const H5L_info_t* info, void* result) -> herr_t {
    static_cast<std::vector<Link>*>(result)->push_back({name, info->type == H5L_TYPE_HARD});
    return 0;
  };
  checked(H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add, &links));
  return links;
}

// The strings in an attribute, or none if it has another type. h5py writes an empty list as floats.
std::vector<std::string> strings_of(hid_t attribute, std::int64_t file_size) {
  const Handle type(H5Aget_type(attribute));
  const std::int64_t count = checked(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))));
  const auto width = static_cast<std::int64_t>(H5Tget_size(type));
  if (H5Tget_class(type) != H5T_STRING || count == 0) return {};
  require(width > 0 && checked_multiply(count, width) <= file_size,
          "an HDF5 attribute is larger than its file");
  std::vector<std::string> strings;
  if (checked(H5Tis_variable_str(type)) > 0) {
    std::vector<char*> pointers(count);
    checked(H5Aread(attribute, type, pointers.data()));
    for (char* pointer : pointers) {
      strings.emplace_back(pointer != nullptr ? pointer : "");
      H5free_memory(pointer);
    }
    return strings;
  }
  std::string padded(count * width, '\0');
  checked(H5Aread(attribute, type, padded.data()));
  for (std::int64_t index = 0; index < count; ++index) {
    const char* start = padded.data() + index * width;
    strings.emplace_back(start, std::find(start, start + width, '\0'));
  }
  return strings;
}

struct ElementType {
  DType dtype;
  hid_t in_memory;
};

std::optional<ElementType> element_type(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  const std::size_t size = H5Tget_size(type);
  // libhdf5 has no native 16-bit floats, so their bytes are copied without conversion. bfloat16
  // arrays are stored as an opaque type of two bytes.
  constexpr H5T_order_t order =
      std::endian::native == std::endian::little ? H5T_ORDER_LE : H5T_ORDER_BE;
  if (kind == H5T_OPAQUE && size == 2) return {{DType::bfloat16, type}};
  if (kind == H5T_FLOAT && size == 2 && H5Tget_order(type) == order) {
    return {{DType::float16, type}};
  }
  if (kind == H5T_FLOAT && size == 4) return {{DType::float32, H5T_NATIVE_FLOAT}};
  if (kind == H5T_FLOAT && size == 8) return {{DType::float64, H5T_NATIVE_DOUBLE}};
  const ElementType integers[] = {
      {DType::int8, H5T_NATIVE_INT8},   {DType::uint8, H5T_NATIVE_UINT8},
      {DType::int16, H5T_NATIVE_INT16}, {DType::uint16, H5T_NATIVE_UINT16},
      {DType::int32, H5T_NATIVE_INT32}, {DType::uint32, H5T_NATIVE_UINT32},
      {DType::int64, H5T_NATIVE_INT64}, {DType::uint64, H5T_NATIVE_UINT64}};
  for (const ElementType& integer : integers) {
    if (kind == H5T_INTEGER && size == size_of(integer.dtype) &&
        is_unsigned(integer.dtype) == (H5Tget_sign(type) == H5T_SGN_NONE)) {
      return integer;
    }
  }
  return std::nullopt;
}

// The highest compression ratio that the dataset's filters can reach. It bounds the size that a
// dataset may claim. Fails for storage or filters that netlift does not read.
std::int64_t max_compression_ratio(hid_t dataset, const std::string& path) {
  const Handle storage(H5Dget_create_plist(dataset));
  require(H5Pget_layout(storage) != H5D_VIRTUAL && H5Pget_external_count(storage) == 0,
          ErrorKind::unsupported, "the array \"", path,
          "\" is kept in another file, which netlift does not open");
  std::int64_t max_ratio = 1;
  for (int index = 0; index < H5Pget_nfilters(storage); ++index) {
    std::array<unsigned, 8> parameters{};
    std::size_t count = parameters.size();
    const H5Z_filter_t filter =
        H5Pget_filter2(storage, index, nullptr, &count, parameters.data(), 0, nullptr, nullptr);
    require(are_valid_parameters(filter, {parameters.data(), std::min(count, parameters.size())}),
            "the compression settings of the array \"", path, "\" are damaged");
    const std::optional<std::int64_t> ratio = prepare_filter(filter);
    if (!ratio) {
      fail(ErrorKind::unsupported, "the array \"", path, "\" needs the HDF5 filter ", filter,
           ", which netlift does not read; repack the file with gzip or no compression");
    }
    max_ratio = std::max(max_ratio, *ratio);
  }
  return max_ratio;
}

// Reads all the groups and datasets of an open file, within bounds that follow from its size.
class TreeReader {
 public:
  TreeReader(const files::FileRange& file, const Skip& skip)
      : file_(file),
        skip_(skip),
        file_size_(static_cast<std::int64_t>(file.size())),
        bytes_left_(file_size_),
        links_left_(file_size_ / min_bytes_per_link) {}

  Content read(hid_t file) && {
    read_group(Handle(H5Gopen2(file, "/", H5P_DEFAULT)), "", 0);
    return std::move(content_);
  }

 private:
  void read_group(hid_t group, const std::string& path, int depth) {
    require(depth <= max_depth, "the HDF5 groups are nested more than ", max_depth, " deep");
    Attributes& attributes = content_.groups[path];
    for (const std::string& name : attribute_names(group)) {
      attributes[name] = strings_of(Handle(H5Aopen(group, name.c_str(), H5P_DEFAULT)), file_size_);
    }
    for (const auto& [name, is_hard] : links_of(group)) {
      const std::string inner = join_path(path, name);
      if (skip_ && skip_(inner, attributes)) continue;
      require(is_hard && name.find('/') == std::string::npos, ErrorKind::unsupported, "\"", inner,
              "\" is an HDF5 link to another place, which netlift does not follow");
      require(--links_left_ >= 0, "the HDF5 groups hold one another");
      const Handle object(H5Oopen(group, name.c_str(), H5P_DEFAULT));
      if (H5Iget_type(object) == H5I_GROUP) read_group(object, inner, depth + 1);
      if (H5Iget_type(object) == H5I_DATASET) content_.arrays[inner] = read_array(object, inner);
    }
  }

  Constant read_array(hid_t dataset, const std::string& path) {
    const std::int64_t max_ratio = max_compression_ratio(dataset, path);
    const Handle type(H5Dget_type(dataset));
    const Handle space(H5Dget_space(dataset));
    const std::optional<ElementType> element = element_type(type);
    if (!element || H5Sget_simple_extent_type(space) == H5S_NULL) return {};

    std::vector<hsize_t> extents(checked(H5Sget_simple_extent_ndims(space)));
    checked(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
    const std::vector<std::int64_t> shape(extents.begin(), extents.end());
    check_limits(element->dtype, shape);
    const std::int64_t bytes = product(shape) * static_cast<std::int64_t>(size_of(element->dtype));
    const std::int64_t min_stored = bytes / max_ratio;
    bytes_left_ -= min_stored;
    require(bytes_left_ >= 0 && std::cmp_less_equal(min_stored, H5Dget_storage_size(dataset)),
            "the array \"", path, "\" has the shape ", shape,
            ", which is more than the file holds");
    if (max_ratio > 1) Budget::spend(&Limits::file, bytes, "what the arrays unpack to");

    // Only a dataset that is stored in one piece has an offset.
    const haddr_t offset = H5Dget_offset(dataset);
    if (offset != HADDR_UNDEF && bytes > 0 && H5Tequal(type, element->in_memory) > 0) {
      return Constant::from_file(element->dtype, shape, file_.subrange(offset, bytes));
    }
    Tensor tensor = Tensor::uninitialized(element->dtype, shape);
    if (tensor.size() == 0) return tensor;
    checked(
        H5Dread(dataset, element->in_memory, H5S_ALL, H5S_ALL, H5P_DEFAULT, tensor.bytes().data()));
    return tensor;
  }

  const files::FileRange& file_;
  const Skip& skip_;
  std::int64_t file_size_;
  std::int64_t bytes_left_;
  std::int64_t links_left_;
  Content content_;
};

}  // namespace

std::string Content::attribute(const std::string& group, const std::string& name) const {
  const auto attributes = groups.find(group);
  if (attributes == groups.end()) return {};
  const auto found = attributes->second.find(name);
  return found == attributes->second.end() || found->second.empty() ? "" : found->second[0];
}

// The signature may follow a "user block", whose size is a power of two from 512 up.
bool recognizes(const files::Path& path) {
  constexpr std::string_view signature = "\x89HDF\r\n\x1a\n";
  for (std::uint64_t offset = 0;; offset = std::max<std::uint64_t>(2 * offset, 512)) {
    const std::string bytes = path.peek(signature.size(), offset);
    if (bytes == signature) return true;
    if (bytes.size() < signature.size()) return false;
  }
}

Content read(const files::FileRange& file, const Skip& skip) {
  // Inside a Host the reading is done by a child process, which keeps none of our descriptors.
  const files::FileRange readable = Host::is_present() ? files::FileRange(file.content()) : file;
  return read_isolated(file.size(), [&] {
    const LibraryLock lock;
    RangeDriver driver(readable);
    try {
      return TreeReader(readable, skip).read(Handle(driver.open()));
    } catch (const Error&) {
      driver.rethrow_read_error();
      throw;
    }
  });
}

std::string join_path(const std::string& folder, const std::string& name) {
  return folder.empty() || name.empty() ? folder + name : text(folder, '/', name);
}

}  // namespace netlift::hdf5
