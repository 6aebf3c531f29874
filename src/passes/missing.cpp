#include "passes/missing.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "ops/compare.h"
#include "ops/shape_of.h"

namespace netlift {
namespace {

// How a value is affected by the input's missing elements, which are NaN.
enum class Missing : std::uint8_t {
  none,
  mask,        // The value marks which elements are missing.
  may_be_nan,  // A missing element may have made the value NaN.
};

// Tells whether a comparison is a test for NaN. Every reader spells isnan as x != x, isfinite as
// |x| < infinity, and isinf with an equality.
Missing after_comparison(const Graph& graph, const Node& node, ops::Compare::Relation relation) {
  if (node.inputs[0] == node.inputs[1]) return Missing::mask;
  if (!std::isinf(graph.fact(node.inputs[1]).scalar().value_or(0))) return Missing::may_be_nan;
  return relation == ops::Compare::Relation::equal ? Missing::none : Missing::mask;
}

}  // namespace

bool handles_missing(const Graph& graph, std::size_t input) {
  const Value source = graph.inputs().at(input).value;
  if (!is_float(graph.dtype(source))) return false;
  std::vector<Missing> statuses(graph.value_count(), Missing::none);
  statuses[source.index] = Missing::may_be_nan;
  const auto status_of = [&](Value value) { return value ? statuses[value.index] : Missing::none; };
  const std::vector<int> uses = count_uses(graph);
  bool is_tested = false;
  for (const Node& node : graph.nodes()) {
    if (!is_live(node, uses) || node.op.as<ops::ShapeOf>()) continue;
    Missing result = Missing::none;
    for (const Value value : node.inputs) result = std::max(result, status_of(value));
    if (node.op.as<ops::Select>() && status_of(node.inputs[0]) == Missing::mask) {
      result = Missing::none;
    } else if (const auto* compare = node.op.as<ops::Compare>();
               compare && result == Missing::may_be_nan) {
      result = after_comparison(graph, node, compare->relation);
      is_tested |= result == Missing::mask;
    } else if (result == Missing::may_be_nan) {
      const Traits traits = node.op.traits();
      if (!traits.elementwise && !traits.reshapes && traits.moved_inputs == 0) return false;
    }
    for (const Value value : node.outputs) statuses[value.index] = result;
  }
  return is_tested && std::ranges::none_of(graph.outputs(), [&](const Port& output) {
           return status_of(output.value) == Missing::may_be_nan;
         });
}

}  // namespace netlift
