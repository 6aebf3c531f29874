#include "sqlite/blobs.h"

#include <algorithm>
#include <optional>

#include "base/fail.h"
#include "base/text/strings.h"

namespace netlift::sqlite {
namespace {

// An element of JSONB starts with a byte whose low half is its type. The high half is its size, or
// from 12 on says that 1, 2, 4 or 8 bytes of size follow.
struct Element {
  enum Type : std::uint8_t { last_constant = 2, last_number = 6, array = 11, object = 12 };

  unsigned type;
  std::string_view payload;
};

std::optional<Element> element_at(std::string_view bytes) {
  if (bytes.empty()) return std::nullopt;
  const unsigned first = static_cast<unsigned char>(bytes[0]);
  std::uint64_t size = first >> 4U;
  const std::size_t header = size < 12 ? 1 : 1 + (1U << (size - 12));
  if (header > bytes.size()) return std::nullopt;
  if (header > 1) size = 0;
  for (const unsigned char byte : bytes.substr(1, header - 1)) size = size << 8U | byte;
  if (size > bytes.size() - header) return std::nullopt;
  return Element{first & 15U, bytes.substr(header, size)};
}

// The bytes of floats often start like JSONB, so a blob counts as JSONB only if every element in it
// is well formed.
bool is_jsonb(std::string_view blob) {
  const char* const end = blob.data() + blob.size();
  const std::optional<Element> whole = element_at(blob);
  if (!whole || whole->type < Element::array || std::to_address(whole->payload.end()) != end) {
    return false;
  }
  for (std::string_view rest = blob; !rest.empty();) {
    const std::optional<Element> element = element_at(rest);
    if (!element || element->type > Element::object) return false;
    const auto [type, payload] = *element;
    const bool is_well_formed =
        type <= Element::last_constant ? payload.empty()
        : type <= Element::last_number
            ? !payload.empty() && payload.find_first_not_of("0123456789+-.eE") == payload.npos
            : type >= Element::array || whole->type == Element::object;
    if (!is_well_formed) return false;
    rest = {payload.data() + (type >= Element::array ? 0 : payload.size()), end};
  }
  return true;
}

bool is_json_text(std::string_view blob) {
  const std::string_view core = trimmed(blob);
  const bool is_closed = (core.starts_with('[') && core.ends_with(']')) ||
                         (core.starts_with('{') && core.ends_with('}'));
  return is_closed &&
         std::ranges::all_of(core, [](unsigned char byte) { return byte >= '\t' && byte <= '~'; });
}

}  // namespace

Tensor parse_float_blob(std::string_view blob) {
  require(!is_jsonb(blob), "the blob is JSONB, not float32 values; wrap it in json()");
  require(!is_json_text(blob), "the blob is JSON, not float32 values; cast it to text");
  require(blob.size() % 4 == 0, "a blob holds float32 values, so it cannot have ", blob.size(),
          " bytes");
  Tensor tensor = Tensor::uninitialized(DType::float32, {std::ssize(blob) / 4});
  std::ranges::copy(std::as_bytes(std::span(blob)), tensor.bytes().begin());
  return tensor;
}

}  // namespace netlift::sqlite
