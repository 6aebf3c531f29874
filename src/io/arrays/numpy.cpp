#include "io/arrays/numpy.h"

#include <zip.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <deque>
#include <memory>
#include <utility>

#include "base/budget.h"
#include "base/error_context.h"
#include "base/files/whole_file.h"
#include "tensor/extents.h"
#include "tensor/strided.h"

namespace netlift::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";

struct TypeCode {
  std::string_view code;
  DType dtype;
};
constexpr std::array<TypeCode, 13> type_codes{{
    {"f2", DType::float16},
    {"f4", DType::float32},
    {"f8", DType::float64},
    {"c8", DType::complex64},
    {"b1", DType::boolean},
    {"i1", DType::int8},
    {"i2", DType::int16},
    {"i4", DType::int32},
    {"i8", DType::int64},
    {"u1", DType::uint8},
    {"u2", DType::uint16},
    {"u4", DType::uint32},
    {"u8", DType::uint64},
}};

struct Header {
  std::string_view code;
  bool is_big_endian = false;
  bool is_fortran_order = false;
  std::vector<std::int64_t> shape;
};

std::string_view skip(std::string_view rest, std::string_view letters) {
  return rest.substr(std::min(rest.find_first_not_of(letters), rest.size()));
}

// The header is a Python dict literal with three keys. Returns the text from a key's value on.
std::string_view value_of(std::string_view dict, std::string_view key) {
  const std::size_t place = dict.find(key);
  require(place != std::string_view::npos, "the .npy header has no \"", key, "\"");
  return skip(skip(dict.substr(place + key.size()), "'\""), ": ");
}

std::vector<std::int64_t> parse_shape(std::string_view rest) {
  require(rest.starts_with('('), "the .npy header's shape is not a tuple");
  std::vector<std::int64_t> shape;
  // Python 2 put an L after a long integer.
  for (rest = skip(rest, "( "); !rest.starts_with(')'); rest = skip(rest, "L, ")) {
    std::int64_t size = -1;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), size);
    require(error == std::errc() && size >= 0, "the .npy header's shape is not a tuple of sizes");
    require(shape.size() < Tensor::max_rank, "the array has more than ", Tensor::max_rank, " axes");
    shape.push_back(size);
    rest.remove_prefix(end - rest.data());
  }
  return shape;
}

// Removes the header from the front of `content`.
Header take_header(std::string_view& content) {
  const auto take = [&](std::size_t count) {
    require(count <= content.size(), "the file ends within its .npy header");
    return std::exchange(content, content.substr(count)).substr(0, count);
  };
  require(is_npy(content), "this is not a .npy file");
  const int version = static_cast<unsigned char>(take(magic.size() + 2)[magic.size()]);
  require(version >= 1 && version <= 3, "the .npy version is ", version, ", not 1, 2 or 3");
  const std::string_view length_bytes = take(version == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  const std::string_view dict = take(length);

  std::string_view type = value_of(dict, "descr");
  require(!type.starts_with('['), "the array holds records with named fields, not plain numbers");
  type = skip(type, "'\"");
  type = type.substr(0, type.find_first_of("'\""));
  const std::string_view order = value_of(dict, "fortran_order");
  require(order.starts_with("True") || order.starts_with("False"),
          "the .npy header's fortran_order is neither True nor False");
  return {skip(type, "<>|="), type.starts_with('>'), order.starts_with("True"),
          parse_shape(value_of(dict, "shape"))};
}

DType dtype_of_code(std::string_view code) {
  const auto* found = std::ranges::find(type_codes, code, &TypeCode::code);
  if (found != type_codes.end()) return found->dtype;
  require(!code.starts_with('O'),
          "the array holds pickled Python objects, which netlift never loads; save it with a "
          "numeric dtype and rows of equal length");
  require(!code.starts_with('U') && !code.starts_with('S'), "the array holds text, not numbers");
  fail("the array's dtype \"", code.substr(0, 16),
       "\" is not bool, an integer, a complex number or a float of up to 64 bits");
}

Tensor read_elements(std::string_view bytes, DType dtype, std::vector<std::int64_t> shape,
                     bool is_big_endian) {
  const std::int64_t wanted = checked_multiply(product(shape), size_of(dtype));
  require(std::cmp_greater_equal(bytes.size(), wanted), "the file is cut short: its shape needs ",
          wanted, " bytes but ", bytes.size(), " follow the header");
  Tensor tensor = Tensor::uninitialized(dtype, std::move(shape));
  const std::span<std::byte> target = tensor.bytes();
  std::memcpy(target.data(), bytes.data(), target.size());
  const std::size_t word = dtype == DType::complex64 ? sizeof(float) : size_of(dtype);
  for (std::size_t offset = 0; is_big_endian && offset < target.size(); offset += word) {
    std::ranges::reverse(target.subspan(offset, word));
  }
  if (dtype == DType::boolean) {
    for (std::byte& flag : target) flag = static_cast<std::byte>(flag != std::byte{});
  }
  return tensor;
}

Tensor read_complex128(std::string_view bytes, const Header& header) {
  Tensor parts =
      read_elements(bytes, DType::float64, {product(header.shape), 2}, header.is_big_endian)
          .cast(DType::float32);
  return Tensor::view(DType::complex64, header.shape, parts.bytes().data(),
                      std::make_shared<Tensor>(parts));
}

Tensor from_fortran_order(const Tensor& stored) {
  Region source;
  std::int64_t stride = 1;
  for (const std::int64_t size : stored.shape()) {
    source.strides.push_back(std::exchange(stride, stride * size));
  }
  Tensor result = Tensor::uninitialized(stored.dtype(), stored.shape());
  copy_region(stored, source, result);
  return result;
}

constexpr std::string_view suffix = ".npy";

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

struct ZipError : zip_error_t {
  ZipError() { zip_error_init(this); }
  ZipError(const ZipError&) = delete;
  ~ZipError() { zip_error_fini(this); }
};

// Takes ownership of `source`, which is null if it could not be made.
Archive open(zip_source_t* source, int flags, ZipError& error) {
  Archive archive(source != nullptr ? zip_open_from_source(source, flags, &error) : nullptr,
                  zip_discard);
  if (!archive) {
    zip_source_free(source);
    fail("cannot open the archive: ", zip_error_strerror(&error));
  }
  return archive;
}

std::vector<zip_stat_t> list_arrays(zip_t* archive) {
  std::vector<zip_stat_t> entries;
  std::uint64_t bytes = 0;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) {
    zip_stat_t entry{};
    if (zip_stat_index(archive, index, 0, &entry) != 0) fail(zip_strerror(archive));
    require(std::string_view(entry.name).ends_with(suffix), "the archive holds \"", entry.name,
            "\", which is not a .npy array; unpack a zip, and save a workbook as CSV");
    bytes += std::min<std::uint64_t>(entry.size, INT64_MAX);
    Budget::check(&Limits::file, bytes, "what the arrays unpack to");
    entries.push_back(entry);
  }
  require(!entries.empty(), "the archive holds no arrays");
  return entries;
}

// The content grows as it arrives, since the size that an archive declares may be untrue.
std::string unpack(zip_t* archive, const zip_stat_t& entry) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(archive, entry.index, 0), zip_fclose);
  if (!file) fail(zip_strerror(archive));
  std::string content;
  std::vector<char> block(1 << 16);
  while (const zip_int64_t count = zip_fread(file.get(), block.data(), block.size())) {
    if (count < 0) fail(zip_file_strerror(file.get()));
    content.append(block.data(), count);
    require(content.size() <= entry.size, "it is longer than the archive declares");
  }
  return content;
}

// `parts` must last until the archive is closed.
void add(zip_t* archive, const std::string& name, NpyParts& parts) {
  require(name.find('\0') == std::string::npos, "an array's name cannot hold a zero byte");
  const std::span<std::byte> elements = parts.elements.bytes();
  const std::array<zip_buffer_fragment_t, 2> fragments{{
      {reinterpret_cast<zip_uint8_t*>(parts.header.data()), parts.header.size()},
      {reinterpret_cast<zip_uint8_t*>(elements.data()), elements.size()},
  }};
  zip_source_t* source = zip_source_buffer_fragment(archive, fragments.data(), fragments.size(), 0);
  if (source == nullptr) fail(zip_strerror(archive));
  const zip_int64_t index = zip_file_add(archive, text(name, suffix).c_str(), source, 0);
  if (index < 0) zip_source_free(source);
  if (index < 0 || zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) != 0) {
    fail("cannot add the array \"", name, "\": ", zip_strerror(archive));
  }
}

}  // namespace

bool is_npy(std::string_view content) { return content.starts_with(magic); }

Tensor parse_npy(std::string_view content) {
  const Header header = take_header(content);
  const Tensor stored = header.code == "c16" ? read_complex128(content, header)
                                             : read_elements(content, dtype_of_code(header.code),
                                                             header.shape, header.is_big_endian);
  return header.is_fortran_order && stored.size() > 0 ? from_fortran_order(stored) : stored;
}

NpyParts npy_parts(const Tensor& tensor) {
  const Tensor elements = tensor.dtype() == DType::bfloat16 ? tensor.cast(DType::float32) : tensor;
  std::string sizes;
  for (const std::int64_t size : tensor.shape()) sizes += text(sizes.empty() ? "" : ", ", size);
  std::string dict =
      text("{'descr': '", size_of(elements.dtype()) == 1 ? '|' : '<',
           std::ranges::find(type_codes, elements.dtype(), &TypeCode::dtype)->code,
           "', 'fortran_order': False, 'shape': (", sizes, tensor.rank() == 1 ? "," : "", "), }");
  // The elements start at a multiple of 64 bytes, after ten that come before the dict.
  dict.append(63 - (10 + dict.size()) % 64, ' ') += '\n';
  return {text(magic, '\1', '\0', static_cast<char>(dict.size() % 256),
               static_cast<char>(dict.size() / 256), dict),
          elements};
}

bool is_npz(std::string_view content) {
  return content.starts_with("PK\3\4") || content.starts_with("PK\5\6");
}

std::vector<NamedTensor> parse_npz(std::string_view content) {
  ZipError error;
  const Archive archive =
      open(zip_source_buffer_create(content.data(), content.size(), 0, &error), ZIP_RDONLY, error);
  std::vector<NamedTensor> arrays;
  for (const zip_stat_t& entry : list_arrays(archive.get())) {
    std::string name = entry.name;
    name.resize(name.size() - suffix.size());
    Tensor tensor = with_context(text("array \"", name, "\""),
                                 [&] { return parse_npy(unpack(archive.get(), entry)); });
    arrays.push_back({std::move(name), std::move(tensor)});
  }
  return arrays;
}

void write_npz(const std::filesystem::path& path, std::span<const NamedTensor> arrays) {
  // libzip deletes an archive that is left with no entries.
  require(!arrays.empty(), "there are no arrays to write");
  files::replace_file_by_path(path, [&](const std::filesystem::path& draft) {
    std::deque<NpyParts> parts;
    ZipError error;
    Archive archive = open(zip_source_file_create(draft.c_str(), 0, -1, &error), ZIP_CREATE, error);
    for (const auto& [name, tensor] : arrays) {
      add(archive.get(), name, parts.emplace_back(npy_parts(tensor)));
    }
    zip_t* const closing = archive.release();
    if (zip_close(closing) != 0) {
      archive.reset(closing);
      fail("cannot write the file: ", zip_strerror(closing));
    }
  });
}

}  // namespace netlift::io
