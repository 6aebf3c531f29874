#pragma once

#include "graph/op.h"
#include "tensor/extents.h"

namespace netlift::ops {

/// (query, key, value, bias?, mask?) -> softmax(scores) * value, where
///
///     scores = (mask ? scale * query * keyᵀ : masked_score) + bias
///
/// No reader makes this operator. The runtime's rewrites find it among plainer ones, so that one
/// kernel can compute it without ever holding all the scores.
///
/// In their standard order, the query is [batch..., queries, depth], the key [batch..., keys,
/// depth], the value [batch..., keys, value depth] and the result [batch..., queries, value depth].
/// The last batch axis is that of the heads. Batch axes broadcast. The float32 bias and the bool
/// mask broadcast to [batch..., queries, keys].
struct Attention {
  static constexpr std::string_view name = "Attention";
  enum Input : std::uint8_t { query, key, value, bias, mask };

  /// Which rows of weights are replaced by zeros.
  enum class ZeroedRows : std::uint8_t {
    none,
    /// Those whose scores are all minus infinity, for which a softmax gives NaN.
    unreachable,
    /// All for which the softmax gives NaN.
    not_a_number,
  };

  /// For the query, the key and the value, the order of a Transpose that would put the input in its
  /// standard order. The last axis stays last.
  std::array<std::vector<std::int64_t>, 3> input_orders;
  /// The order of a Transpose that is applied to the standard result. The last axis stays last.
  std::vector<std::int64_t> output_order;
  /// Grouped-query attention: this many neighbouring query heads share each key and value head.
  std::int64_t group = 1;
  double scale = 1;
  double masked_score = 0;
  ZeroedRows zeroed_rows = ZeroedRows::none;
  /// The weights of masked keys are set to zero after the softmax.
  bool zeroes_masked_weights = false;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  Dim macs(Facts in, const Shape& output) const;
  void run(Inputs in, Outputs out) const;

  /// An input's strides along the standard axes, with 0 where it broadcasts.
  Extents input_strides(Input input, std::span<const std::int64_t> sizes) const;
  /// The output's sizes and strides along the standard axes.
  Extents standard_sizes(std::span<const std::int64_t> output) const;
  Extents output_strides(std::span<const std::int64_t> output) const;
};

}  // namespace netlift::ops
