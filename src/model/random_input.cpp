#include "model/random_input.h"

#include <algorithm>
#include <limits>

#include "base/fail.h"
#include "model/feed.h"
#include "ops/cast.h"
#include "ops/gather.h"
#include "ops/shape_of.h"
#include "tensor/free_sizes.h"
#include "tensor/random.h"

namespace netlift {
namespace {

constexpr std::int64_t not_ids = std::numeric_limits<std::int64_t>::max();

// The rows that the node's second input chooses among, if it looks them up.
std::int64_t table_rows(const Graph& graph, const Node& node) {
  const auto* gather = node.op.as<ops::Gather>();
  const auto* elements = node.op.as<ops::GatherElements>();
  if (gather == nullptr && elements == nullptr) return not_ids;
  const Shape& table = graph.shape(node.inputs[0]);
  if (!table.is_ranked()) return 1;
  const Dim& rows = table[gather != nullptr ? gather->axis : elements->axis];
  return rows.is_number() ? rows.number() : 1;
}

// For each value, how many ids it may use so that every table that it leads to has them.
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

Tensor random_input(const Graph& graph, std::string_view name, std::uint64_t seed,
                    std::int64_t batch) {
  const Value value = graph.inputs()[index_of_input(graph, name)].value;
  const Shape shape = fixed_by_batch(name, graph.shape(value), batch);

  const DType dtype = graph.dtype(value);
  if (const std::int64_t ids = id_counts(graph)[value.index]; ids != not_ids) {
    // A narrow dtype would wrap or round a large id; each of them holds 0 to 127.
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
