// Computing a node in a wider dtype, for a target that has no kernel for its own.
#include <cmath>
#include <limits>

#include "base/fail.h"
#include "ops/activate.h"
#include "ops/binary.h"
#include "ops/top_k.h"
#include "ops/unary.h"
#include "write/common/decompositions/decompositions.h"
#include "write/common/layout.h"
#include "write/common/node_writer.h"

namespace netlift::write {
namespace {

bool takes_extreme(const Op& op) {
  const auto* reduction = op.as<ops::Reduce>();
  return reduction != nullptr &&
         (reduction->kind == Reduction::min || reduction->kind == Reduction::max);
}

bool depends_on_order(const Op& op) {
  if (const auto* pair = op.as<ops::Binary>())
    return pair->function == BinaryFunction::minimum || pair->function == BinaryFunction::maximum;
  return takes_extreme(op) || is_one_of<ops::Compare, ops::TopK>(op);
}

// With their top bit flipped, uint64 values compare correctly as int64.
Wire with_top_bit_flipped(Wire x) {
  return x + x.constant(Tensor::of<std::int64_t>({}, {std::numeric_limits<std::int64_t>::min()}));
}

}  // namespace

DType element_dtype(const NodeWriter& node) {
  const Wire operand = node[node.op().as<ops::Select>() != nullptr ? 1 : 0];
  return (operand ? operand : node.result()).dtype();
}

bool needs_unsigned_kernel(const Op& op) {
  using enum BinaryFunction;
  if (const auto* pair = op.as<ops::Binary>()) {
    return (pair->function >= divide && pair->function <= remainder) || pair->function == prelu ||
           pair->function == shift_right;
  }
  if (const auto* single = op.as<ops::Unary>())
    return single->function == UnaryFunction::abs || single->function == UnaryFunction::sign;
  if (const auto* reduction = op.as<ops::Reduce>()) return reduction->kind == Reduction::mean;
  return op.as<ChannelsFirst>() != nullptr;
}

Wires computed_in(const NodeWriter& node, DType dtype) {
  const Op& op = node.op();
  const DType own = element_dtype(node);
  require(own != DType::float64, "it would compute float64 as ", dtype);
  require(own != DType::uint64 || !needs_unsigned_kernel(op), "it has no such operator on uint64");
  const bool flips = own == DType::uint64 && depends_on_order(op);
  Wires operands = node.inputs();
  const std::size_t first = op.as<ops::Select>() != nullptr ? 1 : 0;
  for (Wire& operand : std::span(operands).subspan(first)) {
    if (!operand || operand.dtype() != own) continue;
    operand = flips ? with_top_bit_flipped(cast(operand, dtype)) : cast(operand, dtype);
  }
  Wires outputs = emit_all(op, operands);
  if (flips && node.result().dtype() == own) outputs[0] = with_top_bit_flipped(outputs[0]);
  if (takes_extreme(op) && !is_float(own) && !flips && may_reduce_empty_axis(node)) {
    // The minimum or maximum of no elements is a limit of the dtype. The wider dtype's limit lies
    // beyond the narrow one's, so it is clamped.
    const bool is_max = op.as<ops::Reduce>()->kind == Reduction::max;
    outputs[0] = binary(is_max ? BinaryFunction::maximum : BinaryFunction::minimum, outputs[0],
                        cast(empty_reduction(node), dtype));
  }
  for (std::size_t index = 0; index < outputs.size(); ++index)
    outputs[index] = cast(outputs[index], node.result(index).dtype());
  return outputs;
}

Wire saturated_for(DType dtype, Wire x) {
  const int widest = x.dtype() == DType::float64 ? 32 : 16;
  const int bits = 8 * static_cast<int>(size_of(dtype));
  if (!is_float(x.dtype()) || !is_integer(dtype) || bits > widest) return x;
  const double count = std::exp2(bits);
  const double least = is_unsigned(dtype) ? 0 : -count / 2;
  const double most = least + count - 1;
  if (const auto before = match<ops::Activate>(x)) {
    const Activation& known = before.op->activation;
    if (known.kind == Activation::Kind::clip && known.alpha >= least && known.beta <= most)
      return x;
  }
  // A 16-bit float cannot hold the bounds of a 16-bit integer exactly.
  if (size_of(x.dtype()) == 2) x = cast(x, DType::float32);
  return activate({Activation::Kind::clip, least, most}, x);
}

}  // namespace netlift::write
