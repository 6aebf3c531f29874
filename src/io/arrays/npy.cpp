#include "io/arrays/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <utility>

#include "base/fail.h"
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

}  // namespace netlift::io
