#include <bit>

#include "read/onnx/ops/common.h"
#include "tensor/extents.h"

// Pack and Unpack store small integer codes densely. Each group of codes is taken as the digits of
// one number, and the numbers' bits are laid end to end across the output words. The least
// significant digit or bit always comes first.

namespace netlift::onnx {
namespace {

// A number format: `count` digits in base `radix`.
struct Digits {
  std::int64_t radix;
  std::int64_t count;

  Axes place_values() const {
    Axes values{1};
    while (std::ssize(values) < count) values.push_back(checked_multiply(values.back(), radix));
    return values;
  }
  // The binary format that is just wide enough for every number of this format.
  Digits in_binary() const {
    const std::int64_t limit = checked_multiply(place_values().back(), radix);
    return {2, static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(limit - 1)))};
  }
};

Digits read_group(NodeContext& node) {
  if (node.has("bits")) {
    const std::int64_t bits = node.integer("bits");
    require(bits >= 1 && bits <= 8, "a code has 1 to 8 bits, not ", bits);
    return {std::int64_t{1} << bits, 1};
  }
  const Digits group{node.integer("radix"), node.integer("group_size")};
  require(group.radix >= 2 && group.radix <= 256 && group.count >= 1, "cannot pack groups of ",
          group.count, " codes to the radix ", group.radix);
  return group;
}

Digits bits_of_word(DType dtype) {
  require(dtype == DType::uint8 || dtype == DType::uint32, "words are uint8 or uint32, not ",
          dtype);
  return {2, 8 * static_cast<std::int64_t>(size_of(dtype))};
}

// Combines each run of digits along the last axis into one number. The last run is padded with
// zeros.
Wire from_digits(Wire x, const Digits& digits) {
  const Wire count = x.integers({digits.count});
  const Wire numbers = (size_of(x, -1) + count - 1) / count;
  const Wire runs = reshape(with_length(x, x.rank() - 1, numbers * count),
                            {sizes_of(x, 0, x.rank() - 1), numbers, digits.count});
  return sum(runs * x.integers(digits.place_values()), {-1});
}

// Replaces each number along the last axis by its digits.
Wire to_digits(Wire x, const Digits& digits) {
  const Wire shifted = unsqueeze(x, {-1}) / x.integers(digits.place_values());
  return merge_axes(binary(BinaryFunction::remainder, shifted, x.integers({digits.radix})),
                    x.rank() - 1, x.rank() + 1);
}

Wire read_pack(NodeContext& node) {
  const DType dtype = node.dtype("output_type", DType::uint8);
  node.declare_outputs({{dtype, Shape::unranked()}});
  const Digits group = read_group(node);
  const std::int64_t axis = node.integer("axis", -1);
  const Wire codes = int64(move_axis(node[0], axis, -1));
  const Wire bits = to_digits(from_digits(codes, group), group.in_binary());
  return move_axis(cast(from_digits(bits, bits_of_word(dtype)), dtype), -1, axis);
}

Wire read_unpack(NodeContext& node) {
  node.declare_outputs({{DType::uint8, Shape::unranked()}});
  const Digits group = read_group(node);
  const std::int64_t axis = node.integer("axis", -1);
  const Wire words = int64(move_axis(node[0], axis, -1));
  const Wire bits = to_digits(words, bits_of_word(node[0].dtype()));
  const Wire codes = slice(to_digits(from_digits(bits, group.in_binary()), group), -1, 0, node[1]);
  // The reshape fails if the words hold too few codes.
  const Wire all = reshape(codes, {sizes_of(words, 0, words.rank() - 1), node[1]});
  return move_axis(cast(all, DType::uint8), -1, axis);
}

}  // namespace

Family packing_ops() { return {{"Pack", read_pack}, {"Unpack", read_unpack}}; }

}  // namespace netlift::onnx
