#include <algorithm>

#include "ops/activate.h"
#include "ops/cast.h"
#include "ops/concat.h"
#include "ops/repeat.h"
#include "ops/require.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace netlift::passes {
namespace {

bool keeps_shape(const RewriteSite& site) {
  return site.graph.shape(site.outputs[0]) == site.graph.shape(site.inputs[0]);
}

bool are_all(const std::optional<std::vector<std::int64_t>>& values, std::int64_t wanted) {
  return values && std::ranges::count(*values, wanted) == std::ssize(*values);
}

bool is_identity(const RewriteSite& site) {
  if (const auto cast = match<ops::Cast>(site)) return cast->to == cast.inputs[0].dtype();
  if (const auto* op = site.op.as<ops::Activate>()) return op->activation == Activation{};
  if (const auto pad = match<ops::Pad>(site)) return are_all(pad.inputs[1].fact().integers(), 0);
  if (const auto* op = site.op.as<ops::Slice>()) return are_all(op->steps, 1) && keeps_shape(site);
  if (const auto check = match<ops::Require>(site)) return check.inputs[1].fact().scalar() == 1;
  if (site.op.as<ops::Concat>() != nullptr) return site.inputs.size() == 1;
  const bool repeats = site.op.as<ops::Expand>() != nullptr || site.op.as<ops::Tile>() != nullptr;
  return (site.op.traits().reshapes || repeats) && keeps_shape(site);
}

Wire without_neutral_operand(const Match<ops::Binary>& node) {
  using enum BinaryFunction;
  // Adding 0 is left alone, since it turns -0 into 0.
  for (const auto& [function, neutral] :
       {std::pair{multiply, 1}, {divide, 1}, {subtract, 0}, {power, 1}}) {
    const Operands operands = operands_of(node, function);
    if (operands && scalar_beside(operands.right, operands.left) == neutral) return operands.left;
  }
  // A dropout that is switched off leaves x * ones_like(x).
  return operands_of(node, multiply).either_way([](Wire x, Wire ones) {
    return !is_constant(x) && ones.shape() == x.shape() && fill_of(ones) == 1 ? x : Wire();
  });
}

}  // namespace

Wire skip_identity(const RewriteSite& site) {
  if (const auto node = match<ops::Binary>(site)) return without_neutral_operand(node);
  return is_identity(site) ? Wire(site.graph, site.inputs[0]) : Wire();
}

}  // namespace netlift::passes
