#include "model/random_input.h"

#include <algorithm>
#include <limits>

#include "base/fail.h"
#include "ops/cast.h"
#include "ops/gather.h"
#include "ops/shape_of.h"
#include "tensor/free_sizes.h"
#include "tensor/random.h"

namespace netlift {
namespace {

// The count of ids for a value that is never used as an index.
constexpr std::int64_t not_ids = std::numeric_limits<std::int64_t>::max();

// If the node is a gather, the number of rows that its indices choose among.
std::int64_t table_rows(const Graph& graph, const Node& node) {
  const auto* gather = node.op.as<ops::Gather>();
  const auto* elements = node.op.as<ops::GatherElements>();
  if (gather == nullptr && elements == nullptr) return not_ids;
  const Shape& table = graph.shape(node.inputs[0]);
  if (!table.is_ranked()) return 1;
  const Dim& rows = table[gather != nullptr ? gather->axis : elements->axis];
  return rows.is_number() ? rows.number() : 1;
}

// For each value that ends up as an index, such as a token id, the number of ids from 0 up that are
// valid in every table that it indexes.
std::vector<std::int64_t> id_counts(const Graph& graph) {
  std::vector<std::int64_t> counts(graph.value_count(), not_ids);
  const auto limit = [&](Value value, std::int64_t count) {
    if (value) counts[value.index] = std::min(counts[value.index], count);
  };
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    if (node->op.as<ops::ShapeOf>() != nullptr) continue;
    if (const auto rows = table_rows(graph, *node); rows != not_ids) limit(node->inputs[1], rows);
    const bool keeps_ids = node->op.traits().moved_inputs != 0 || node->op.traits().reshapes ||
                           node->op.as<ops::Cast>() != nullptr;
    for (const Value output : node->outputs) {
      const std::int64_t count = counts[output.index];
      if (count == not_ids) continue;
      // Arithmetic on the way, such as an offset, could carry a large id past the table's end.
      for (const Value input : node->inputs) {
        limit(input, keeps_ids ? count : std::min<std::int64_t>(count, 2));
      }
    }
  }
  return counts;
}

}  // namespace

RandomInputs::RandomInputs(const Graph& graph) : graph_(graph), id_counts_(id_counts(graph)) {}

Tensor RandomInputs::make(std::size_t position, std::uint64_t seed, std::int64_t batch) const {
  const auto& [name, value] = graph_.inputs()[position];
  const Shape shape = fixed_by_batch(name, graph_.shape(value), batch);

  const DType dtype = graph_.dtype(value);
  if (const std::int64_t ids = id_counts_[value.index]; ids != not_ids) {
    // A narrow dtype would wrap or round a large id. Every dtype holds 0 to 127 exactly.
    const std::int64_t held = size_of(dtype) < 4 ? 128 : 1 << 24;
    const auto count = static_cast<double>(std::min(ids, held));
    return random_tensor(DType::int64, shape.sizes(), seed, 0, count).cast(dtype);
  }
  if (dtype == DType::uint8) return random_tensor(dtype, shape.sizes(), seed, 0, 256);
  // [0, 1) keeps logarithms and roots finite. Other integers may be masks, lengths or flags.
  return random_tensor(dtype, shape.sizes(), seed, 0,
                       is_integer(dtype) || dtype == DType::boolean ? 2 : 1);
}

}  // namespace netlift
